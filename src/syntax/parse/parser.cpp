// An operator-precedence parser. It alternates between reading a value and reading what follows
// one, while operators and open brackets wait on an explicit stack.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "syntax/limits.hpp"
#include "syntax/parse/leading_minus.hpp"
#include "syntax/parse/lexer.hpp"
#include "syntax/parse/mistakes.hpp"
#include "syntax/parse/operators.hpp"
#include "syntax/parse/tree.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::syntax {
namespace {

using detail::Op;

/// An operator that waits for its last operand, or an opener that waits for its closer.
struct Pending {
  /// The openers are Open for a bracket, Name for a call, Question and If. End is at the bottom.
  TokenKind token = TokenKind::End;
  Precedence precedence = Precedence::None;  ///< None for an opener, which no operator passes.
  Op op{};
  std::uint32_t count = 0;  ///< Of operands; for a comparison, 3 if it continues a chain.
  Span span;
  Keywords keywords{};
  bool holds_axes = false;  ///< For a bracket: whether it follows `axis=`.
};

/// What the statements so far have done with a name.
struct Use {
  bool is_read = false;
  bool is_assigned = false;
};

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), lexer_(text) {
    tree_.text = text;
    // Guesses that spare most formulas any regrowth. Text can be all comment, hence the cap.
    const std::size_t bytes = std::min<std::size_t>(text.size(), 1U << 20U);
    tree_.nodes.reserve(bytes / 2 + 8);
    tree_.literals.reserve(bytes / 8 + 4);
    stack_.reserve(16);
    stack_.emplace_back();
  }

  Tree run() && {
    advance();
    if (!skip_to_statement()) fail({}, "the formula is empty");
    for (;;) {
      const Span first = token_.span;
      const Statement::Kind kind = read_statement();
      const Span whole{first.offset, previous_.span.offset + previous_.span.length - first.offset};
      const bool is_last = !skip_to_statement();
      if (is_last && kind == Statement::Kind::Function) {
        fail(first, "the formula ends with a function's definition, so it has no value",
             "add a statement that calls it");
      }
      if (is_last) return std::move(tree_);
      if (kind == Statement::Kind::Result) {
        fail(whole, "this value is not used: only the last statement can be a bare expression",
             "give it a name with '=', or join it to what follows with an operator");
      }
    }
  }

 private:
  [[noreturn]] void fail(Span span, std::string message, std::string hint = {}) const {
    fail_at(text_, span, ErrorKind::Syntax, std::move(message), std::move(hint));
  }

  void advance() {
    previous_ = token_;
    token_ = lexer_.next();
  }

  Symbol symbol_at(Span span) { return tree_.symbols.intern(name_at(text_, span)); }
  [[nodiscard]] std::uint32_t node_count() const {
    return static_cast<std::uint32_t>(tree_.nodes.size());
  }
  void emit(Node::Kind kind, Op op, std::uint32_t count, std::uint32_t index, Span span) {
    tree_.nodes.push_back({kind, op, count, index, span});
  }

  bool skip_to_statement() {
    while (token_.kind == TokenKind::Semicolon) advance();
    return token_.kind != TokenKind::End;
  }

  /// Looks ahead for `name =` or `name(a, b) =`.
  [[nodiscard]] Statement::Kind classify_statement() const {
    using enum Statement::Kind;
    if (token_.kind != TokenKind::Name) return Result;
    Lexer ahead = lexer_;
    Token token = ahead.next();
    if (token.kind == TokenKind::Assign) return Assignment;
    if (token.kind != TokenKind::Open || token.starts_line) return Result;

    token = ahead.next();
    if (token.kind != TokenKind::Close) {
      while (token.kind == TokenKind::Name && (token = ahead.next()).kind == TokenKind::Comma) {
        token = ahead.next();
        if (token.kind != TokenKind::Name) return Result;
      }
      if (token.kind != TokenKind::Close) return Result;
    }
    return ahead.next().kind == TokenKind::Assign ? Function : Result;
  }

  Statement::Kind read_statement() {
    statement_ = {.kind = classify_statement(), .parameters = node_count()};
    may_end_at_minus_ = statement_.kind != Statement::Kind::Result;
    if (statement_.kind != Statement::Kind::Result) {
      statement_.name = symbol_at(token_.span);
      for (advance(); token_.kind != TokenKind::Assign; advance()) {
        if (token_.kind != TokenKind::Name) continue;
        emit(Node::Kind::Name, {}, 0, symbol_at(token_.span), token_.span);
      }
      advance();
    }
    statement_.body = node_count();
    do {
      read_value();
    } while (read_operator());
    statement_.end = node_count();
    if (statement_.kind == Statement::Kind::Assignment) use_of(statement_.name).is_assigned = true;
    tree_.statements.push_back(statement_);
    return statement_.kind;
  }

  [[nodiscard]] bool after_line_break() const { return token_.starts_line && depth_ == 0; }

  /// Reads prefix operators and openers, up to and including a number, a name or `f()`.
  void read_value() {
    for (;;) {
      const Token token = token_;
      switch (token.kind) {
        case TokenKind::Number: return add_literal(lexer_.number());
        case TokenKind::Name:
        case TokenKind::If:
          advance();
          if (token_.kind != TokenKind::Open || after_line_break()) return read_name(token);
          open(TokenKind::Name, token.span);
          if (token_.kind == TokenKind::Close) return close();
          stack_.back().count = 1;
          break;
        case TokenKind::Open: open(TokenKind::Open, token.span); break;
        default: read_prefix_operator();
      }
    }
  }

  /// For the current token, which it passes.
  void add_literal(Scalar value) {
    emit(Node::Kind::Literal, {}, 0, static_cast<std::uint32_t>(tree_.literals.size()),
         token_.span);
    tree_.literals.push_back(value);
    advance();
  }

  void read_name(Token name) {
    if (name.kind == TokenKind::If) {
      fail(name.span, "expected '(' after 'if'",
           "write if(c, a, b), or 'a if c else b' with no line break before 'if'");
    }
    const Symbol symbol = symbol_at(name.span);
    if (statement_.kind != Statement::Kind::Function) use_of(symbol).is_read = true;
    emit(Node::Kind::Name, {}, 0, symbol, name.span);
  }

  void read_prefix_operator() {
    const Operator prefix = prefix_operators[token_.kind];
    if (prefix.precedence == Precedence::None) refuse_as_value(text_, previous_, token_);
    if (prefix.precedence == Precedence::Not && stack_.back().precedence > Precedence::Not) {
      fail(token_.span, "'not' cannot follow " + quoted(previous_.span.in(text_)),
           "put it in brackets, as in (not x)");
    }
    push_operator(prefix, 1);
    const bool joins_lines = infix_operators[previous_.kind].precedence != Precedence::None;
    if (after_line_break() && !joins_lines) refuse_ending(text_, previous_);
  }

  /// Reads closing brackets and then a token that wants another value, or else ends the statement.
  bool read_operator() {
    while (token_.kind == TokenKind::Close) close();
    if (ends_statement()) {
      reduce_to_opener();
      if (stack_.back().token != TokenKind::End) refuse_innermost_opener();
      return false;
    }
    switch (token_.kind) {
      case TokenKind::Comma:
        reduce_to_opener();
        if (stack_.back().holds_axes) return read_axis_comma();
        ++expect_opener(TokenKind::Name).count;
        break;
      case TokenKind::Colon:
        expect_opener(TokenKind::Question).precedence = Precedence::Conditional;
        break;
      case TokenKind::Else:
        expect_opener(TokenKind::If).precedence = Precedence::Conditional;
        break;
      case TokenKind::Assign:
        if (stack_.back().token != TokenKind::Name || previous_.kind != TokenKind::Name) {
          refuse_as_operator(text_, previous_, token_);
        }
        return read_keyword(stack_.back());
      default: read_infix_operator(); return true;
    }
    advance();
    return true;
  }

  /// The name just read is not a value, but says what the value after it is for. Returns as
  /// `read_operator` does.
  bool read_keyword(Pending& call) {
    const std::optional<std::uint32_t> reduction = find_reduction(name_at(text_, call.span));
    if (!reduction) {
      fail(token_.span, "unexpected '=' in an argument",
           "to compare, write '=='; arguments go by position, not by name");
    }
    const bool takes_ddof = reduction_functions()[*reduction].takes == Takes::AxesAndDdof;
    const std::string_view name = name_at(text_, previous_.span);
    if (name != "axis" && name != "keepdims" && !(name == "ddof" && takes_ddof)) {
      fail(previous_.span, "unknown keyword " + quoted(name),
           fmt::format("{} takes axis={} keepdims=", name_at(text_, call.span),
                       takes_ddof ? ", ddof= and" : " and"));
    }
    Keywords& keywords = call.keywords;
    std::uint8_t& position = name == "axis"   ? keywords.axis
                             : name == "ddof" ? keywords.ddof
                                              : keywords.keepdims;
    if (position != 0) fail(previous_.span, quoted(name) + " is given twice");
    if (call.count != keywords.count() + 2) refuse_keyword_order(call);
    position = static_cast<std::uint8_t>(call.count - 1);
    tree_.nodes.pop_back();
    advance();
    return name != "axis" || read_start_of_axes(keywords);
  }

  /// Takes the bracket of a tuple, or the whole of `None`.
  bool read_start_of_axes(Keywords& keywords) {
    if (token_.kind == TokenKind::Open) {
      open(TokenKind::Open, token_.span);
      stack_.back().holds_axes = true;
      return true;
    }
    if (token_.kind != TokenKind::Name || token_.span.in(text_) != "None") return true;
    keywords.axes = 0;
    add_literal(0);
    if (token_.kind != TokenKind::Comma && token_.kind != TokenKind::Close) {
      fail(token_.span, "expected ',' or ')' after 'None'");
    }
    return read_operator();
  }

  /// Each axis of a tuple is one more argument of the call.
  bool read_axis_comma() {
    advance();
    if (token_.kind == TokenKind::Close) return read_operator();
    Pending& call = stack_[stack_.size() - 2];
    ++call.count;
    if (++call.keywords.axes > limits::dimensions) {
      fail_at(text_, token_.span, ErrorKind::Shape,
              fmt::format("too many axes: an array has at most {}", limits::dimensions));
    }
    return true;
  }

  [[noreturn]] void refuse_keyword_order(const Pending& call) const {
    fail(call.span, "a reduction takes one argument, and then only keywords",
         fmt::format("write {}(x, axis=0, keepdims=true)", name_at(text_, call.span)));
  }

  bool ends_statement() {
    if (token_.kind == TokenKind::End || token_.kind == TokenKind::Semicolon) return true;
    if (!after_line_break()) return false;
    if (token_.kind != TokenKind::Minus) return only_starts_value(token_.kind);
    return !lexer_.space_follows() && std::exchange(may_end_at_minus_, false) && ends_at_minus();
  }

  bool ends_at_minus() {
    const bool is_function = statement_.kind == Statement::Kind::Function;
    OpenDefinition definition{tree_.symbols.name(statement_.name), is_function};
    definition.is_assigned = [this](std::string_view name) {
      return use_of(tree_.symbols.intern(name)).is_assigned;
    };
    const Use use = use_of(statement_.name);
    definition.had_meaning = !is_function && (use.is_assigned || use.is_read);
    return starts_statement(text_, lexer_, token_, definition);
  }

  Use& use_of(Symbol symbol) {
    if (symbol >= uses_.size()) uses_.resize(std::max<std::size_t>(2 * symbol, 16));
    return uses_[symbol];
  }

  void read_infix_operator() {
    const Operator infix = infix_operators[token_.kind];
    const Precedence precedence = infix.precedence;
    if (precedence == Precedence::None) refuse_as_operator(text_, previous_, token_);
    if (precedence == Precedence::Comparison) return read_comparison(infix);

    while (stack_.back().precedence > precedence ||
           (stack_.back().precedence == precedence && !groups_right_to_left(precedence))) {
      reduce();
    }
    const bool is_bitwise = precedence == Precedence::BitAnd || precedence == Precedence::BitOr;
    if (is_bitwise && stack_.back().precedence == Precedence::Comparison) {
      refuse_beside_comparison(text_, token_.span);
    }
    // `?` and `if` are openers until their `:` or `else` comes.
    if (precedence == Precedence::Conditional) return push_operator({infix.op}, 3);
    push_operator(infix, 2);
  }

  void read_comparison(Operator comparison) {
    while (stack_.back().precedence > Precedence::Comparison) {
      const TokenKind token = stack_.back().token;
      if (token == TokenKind::Ampersand || token == TokenKind::Bar || token == TokenKind::Bang) {
        refuse_beside_comparison(text_, stack_.back().span);
      }
      reduce();
    }
    const Pending earlier = stack_.back();
    if (earlier.precedence != Precedence::Comparison) return push_operator(comparison, 2);
    emit(Node::Kind::Link, earlier.op, earlier.count, 0, earlier.span);
    stack_.pop_back();
    push_operator(comparison, 3);
  }

  void push_operator(Operator meaning, std::uint32_t count) {
    // The resolver counts exactly; this only keeps a hopeless formula from filling memory first.
    if (++operators_ > limits::operations) refuse_operation_count(text_, token_.span);
    stack_.push_back({token_.kind, meaning.precedence, meaning.op, count, token_.span});
    advance();
  }

  void reduce() {
    const Pending& top = stack_.back();
    if (top.precedence == Precedence::Comparison && top.count == 3) {
      emit(Node::Kind::Operation, top.op, 2, 0, top.span);
      emit(Node::Kind::Operation, Op::And, 2, 0, top.span);
    } else {
      const bool is_python_form = top.token == TokenKind::If;
      emit(is_python_form ? Node::Kind::Conditional : Node::Kind::Operation, top.op, top.count, 0,
           top.span);
    }
    stack_.pop_back();
  }

  void reduce_to_opener() {
    while (stack_.back().precedence != Precedence::None) reduce();
  }

  /// Finishes the operand that the current token ends, which must lie directly inside `opener`.
  Pending& expect_opener(TokenKind opener) {
    reduce_to_opener();
    Pending& top = stack_.back();
    if (top.token == opener) return top;
    if (top.token == TokenKind::Question || top.token == TokenKind::If) refuse_innermost_opener();
    refuse_as_operator(text_, previous_, token_);
  }

  void open(TokenKind opener, Span span) {
    if (++depth_ > limits::nesting) {
      fail_at(text_, token_.span, ErrorKind::Limit,
              fmt::format("the nesting of brackets and calls exceeds the limit of {}",
                          fmt::group_digits(limits::nesting)),
              "give the inner parts names, in statements of their own");
    }
    stack_.push_back({.token = opener, .span = span});
    advance();
  }

  void close() {
    reduce_to_opener();
    if (stack_.back().token != TokenKind::Open) {
      const Pending& call = expect_opener(TokenKind::Name);
      const std::uint32_t keywords = call.keywords.count();
      if (keywords > 0 && call.count != keywords + 1) refuse_keyword_order(call);
      tree_.nodes.push_back(
          {Node::Kind::Call, {}, call.count, symbol_at(call.span), call.span, call.keywords});
    }
    stack_.pop_back();
    --depth_;
    advance();
  }

  [[noreturn]] void refuse_innermost_opener() const {
    refuse_unclosed(text_, {.kind = stack_.back().token, .span = stack_.back().span}, token_);
  }

  std::string_view text_;
  Lexer lexer_;
  Token token_;
  Token previous_;
  Tree tree_;
  std::vector<Pending> stack_;
  std::size_t depth_ = 0;  ///< Open brackets and calls.
  std::size_t operators_ = 0;
  Statement statement_;  ///< The one being read.
  bool may_end_at_minus_ = false;
  std::vector<Use> uses_;  ///< By symbol.
};

}  // namespace

Tree parse(std::string_view text) { return Parser{text}.run(); }

}  // namespace cuexpr::syntax
