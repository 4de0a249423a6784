// Lets other Python threads run during a call.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <exception>

namespace cuexpr::python {

/// Releases the GIL for a scope. Unlike nanobind's guard, it lets a daemon thread outlive Python.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { retake(); }

  /// Runs Python's signal handlers, and throws what they raise.
  void check_signals() {
    retake();
    std::exception_ptr raised;
    if (PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nanobind::python_error{});
    thread_ = PyEval_SaveThread();
    if (raised) std::rethrow_exception(raised);
  }

 private:
  void retake() {
    try {
      PyEval_RestoreThread(thread_);
    } catch (...) {
      // An exiting Python ends the thread by unwinding it, which would abort the process.
      while (true) pause();
    }
  }

  PyThreadState* thread_;
};

}  // namespace cuexpr::python
