// Four ways to do on a GPU what a virtual call does on the host: find the areas of mixed shapes.
//
//   nvcc -std=c++20 -arch=native polymorphism.cu -o polymorphism && ./polymorphism [COUNT]
//
// What does not work is to build the objects on the host and cudaMemcpy them. An object with
// virtual functions holds a hidden pointer to its class's vtable, which its constructor sets. A
// host constructor points it at a table in host memory, full of the addresses of CPU code. The copy
// keeps that pointer, so the first virtual call in a kernel faults. Managed memory is no cure, and
// a function's address taken on the host fails for the same reason. So send only plain data, and
// let device code take the addresses and run the constructors.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

enum Kind : int { Ellipse, Rectangle, Triangle, KindCount };

struct Shape {
  Kind kind;
  float width;
  float height;
};

template <Kind Which>
struct Area {
  __host__ __device__ float operator()(float width, float height) const {
    if constexpr (Which == Ellipse) return 0.78539816F * width * height;
    if constexpr (Which == Rectangle) return width * height;
    if constexpr (Which == Triangle) return 0.5F * width * height;
  }
};

__device__ unsigned this_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// 1. A functor as a template argument. The call is inlined, but the choice is made at compile
// time, so each kind needs a launch of its own, over a list of its members.
template <class Functor>
__global__ void by_functor(const Shape* shapes, const unsigned* members, unsigned count,
                           float* areas) {
  if (this_thread() >= count) return;
  const unsigned index = members[this_thread()];
  areas[index] = Functor{}(shapes[index].width, shapes[index].height);
}

// 2. A tag and a switch. Still inlined, and chosen at run time, from a closed set of kinds.
__host__ __device__ float area_of(Shape shape) {
  switch (shape.kind) {
    case Ellipse: return Area<Ellipse>{}(shape.width, shape.height);
    case Rectangle: return Area<Rectangle>{}(shape.width, shape.height);
    default: return Area<Triangle>{}(shape.width, shape.height);
  }
}

__global__ void by_switch(const Shape* shapes, unsigned count, float* areas) {
  const unsigned index = this_thread();
  if (index < count) areas[index] = area_of(shapes[index]);
}

// 3. Function pointers. The table is a __device__ variable, so it holds addresses of GPU code.
template <Kind Which>
__device__ float area_function(float width, float height) {
  return Area<Which>{}(width, height);
}

using AreaFunction = float (*)(float, float);
__device__ AreaFunction area_functions[] = {area_function<Ellipse>, area_function<Rectangle>,
                                            area_function<Triangle>};

__global__ void by_pointer(const Shape* shapes, unsigned count, float* areas) {
  const unsigned index = this_thread();
  if (index >= count) return;
  areas[index] = area_functions[shapes[index].kind](shapes[index].width, shapes[index].height);
}

// 4. A class hierarchy, with objects that one kernel constructs and another destroys.
struct Object {
  __device__ virtual ~Object() {}  // NOLINT(modernize-use-equals-default): nvcc would warn
  __device__ virtual float area() const = 0;
};

template <Kind Which>
struct ObjectOf final : Object {
  __device__ explicit ObjectOf(Shape shape) : width(shape.width), height(shape.height) {}
  __device__ float area() const override { return Area<Which>{}(width, height); }
  float width;
  float height;
};

// Room for any one object. Placement new in an array of these avoids the small, slow device heap.
struct alignas(ObjectOf<Ellipse>) Room {
  unsigned char bytes[sizeof(ObjectOf<Ellipse>)];
};

__global__ void construct(const Shape* shapes, unsigned count, Room* rooms, Object** objects) {
  const unsigned index = this_thread();
  if (index >= count) return;
  const Shape shape = shapes[index];
  switch (shape.kind) {
    case Ellipse: objects[index] = new (&rooms[index]) ObjectOf<Ellipse>{shape}; break;
    case Rectangle: objects[index] = new (&rooms[index]) ObjectOf<Rectangle>{shape}; break;
    default: objects[index] = new (&rooms[index]) ObjectOf<Triangle>{shape}; break;
  }
}

__global__ void by_virtual_call(Object* const* objects, unsigned count, float* areas) {
  const unsigned index = this_thread();
  if (index < count) areas[index] = objects[index]->area();
}

__global__ void destroy(Object* const* objects, unsigned count) {
  if (this_thread() < count) objects[this_thread()]->~Object();
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error{cudaGetErrorString(status)};
}

template <class T>
auto allocate(std::size_t count, const void* contents = nullptr) {
  void* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)));
  std::unique_ptr<T, cudaError_t (*)(void*)> owner{static_cast<T*>(data), cudaFree};
  if (contents != nullptr) check(cudaMemcpy(data, contents, count * sizeof(T), cudaMemcpyDefault));
  return owner;
}

template <class Kernel, class... Arguments>
void launch(Kernel kernel, unsigned threads, Arguments... arguments) {
  if (threads > 0) kernel<<<(threads + 255) / 256, 256>>>(arguments...);
  check(cudaGetLastError());
}

/// Checks what `work` writes against the host, then prints its mean time.
template <class Work>
void report(const char* name, const std::vector<Shape>& shapes, Work work) {
  const std::size_t bytes = shapes.size() * sizeof(float);
  const auto areas = allocate<float>(shapes.size());
  check(cudaMemset(areas.get(), 0xff, bytes));  // NaN, so that an unwritten area cannot pass
  work(areas.get());
  std::vector<float> got(shapes.size());
  check(cudaMemcpy(got.data(), areas.get(), bytes, cudaMemcpyDefault));
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    if (got[index] != area_of(shapes[index])) throw std::runtime_error{"an area is wrong"};
  }

  constexpr int runs = 20;
  cudaEvent_t marks[2] = {};
  for (cudaEvent_t& mark : marks) check(cudaEventCreate(&mark));
  check(cudaEventRecord(marks[0]));
  for (int run = 0; run < runs; ++run) work(areas.get());
  check(cudaEventRecord(marks[1]));
  check(cudaEventSynchronize(marks[1]));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, marks[0], marks[1]));
  for (cudaEvent_t mark : marks) check(cudaEventDestroy(mark));
  std::printf("  %-18s %8.3f ms\n", name, milliseconds / runs);
}

void compare(const char* order, const std::vector<Shape>& host) {
  const auto count = static_cast<unsigned>(host.size());
  std::printf("%u shapes, %s\n", count, order);
  const auto shapes = allocate<Shape>(count, host.data());

  std::vector<unsigned> grouped;
  unsigned starts[KindCount + 1] = {};
  for (int kind = 0; kind < KindCount; ++kind) {
    for (unsigned index = 0; index < count; ++index) {
      if (host[index].kind == kind) grouped.push_back(index);
    }
    starts[kind + 1] = static_cast<unsigned>(grouped.size());
  }
  const auto members = allocate<unsigned>(count, grouped.data());
  report("template functor", host, [&](float* areas) {
    const auto launch_kind = [&](auto kernel, Kind kind) {
      const unsigned size = starts[kind + 1] - starts[kind];
      launch(kernel, size, shapes.get(), members.get() + starts[kind], size, areas);
    };
    launch_kind(by_functor<Area<Ellipse>>, Ellipse);
    launch_kind(by_functor<Area<Rectangle>>, Rectangle);
    launch_kind(by_functor<Area<Triangle>>, Triangle);
  });
  report("tag and switch", host,
         [&](float* areas) { launch(by_switch, count, shapes.get(), count, areas); });
  report("function pointer", host,
         [&](float* areas) { launch(by_pointer, count, shapes.get(), count, areas); });

  const auto rooms = allocate<Room>(count);
  const auto objects = allocate<Object*>(count);
  launch(construct, count, shapes.get(), count, rooms.get(), objects.get());
  report("virtual call", host,
         [&](float* areas) { launch(by_virtual_call, count, objects.get(), count, areas); });
  launch(destroy, count, objects.get(), count);
  check(cudaDeviceSynchronize());
}

}  // namespace

int main(int argc, char** argv) try {
  char* end = nullptr;
  const long count = argc > 1 ? std::strtol(argv[1], &end, 10) : 1L << 24;
  if (argc > 2 || (end != nullptr && *end != '\0') || count < 1 || count > 1L << 30) {
    std::fprintf(stderr, "usage: polymorphism [COUNT], with from 1 to 2^30 shapes\n");
    return 2;
  }
  int devices = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&devices); status != cudaSuccess) {
    std::printf("There is no GPU to run on: %s.\n", cudaGetErrorString(status));
    return 0;
  }

  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): the same shapes every run
  std::uniform_real_distribution<float> length{1, 2};
  std::vector<Shape> shapes(count);
  for (Shape& shape : shapes) shape = {Kind(random() % KindCount), length(random), length(random)};
  compare("in random order", shapes);
  // A warp's 32 threads take different branches in turn, so it pays to keep like with like.
  std::ranges::sort(shapes, {}, &Shape::kind);
  compare("sorted by kind", shapes);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
