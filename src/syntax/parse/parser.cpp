// An operator-precedence parser. It alternates between reading a value and reading what follows
// one, while operators and open brackets wait on an explicit stack.
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "syntax/forms.hpp"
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

/// What a bracket has in it.
enum class Holds : std::uint8_t {
  Value,
  Axes,       ///< It follows `axis=`.
  Piece,      ///< It is an argument of `Piecewise`, and has had its comma.
  Positions,  ///< It follows a table.
  Members,    ///< It follows `in`, and its `op` is Not after `not in`.
};

/// An operator that waits for its last operand, or an opener that waits for its closer.
struct Pending {
  /// The openers are Open for a bracket, Name for a call, OpenSquare, Question and If. End is at
  /// the bottom.
  TokenKind token = TokenKind::End;
  Precedence precedence = Precedence::None;  ///< None for an opener, which no operator passes.
  Op op{};
  std::uint32_t count = 0;  ///< Of operands; for a comparison, 3 if it continues a chain.
  Span span;
  Keywords keywords{};
  Holds holds = Holds::Value;
};

/// What the statements so far have done with a name.
struct Use {
  bool is_read = false;
  bool is_assigned = false;
};

/// Such as " axis= and keepdims=", or empty for a function that has none.
std::string keywords_of(std::string_view function) {
  if (const std::optional<std::uint32_t> reduction = find_reduction(function)) {
    const bool takes_ddof = reduction_functions()[*reduction].takes == Takes::AxesAndDdof;
    return takes_ddof ? " axis=, ddof= and keepdims=" : " axis= and keepdims=";
  }
  const std::optional<std::uint32_t> form = find_form(function);
  const std::string_view parameters = form ? forms()[*form].parameters : "";
  const std::size_t first = parameters.find('=');
  if (first == std::string_view::npos) return {};
  return std::string{parameters.substr(parameters.rfind(' ', first))};
}

std::uint8_t Keywords::* place_of_keyword(std::string_view name) {
  if (name == "axis") return &Keywords::axis;
  if (name == "keepdims") return &Keywords::keepdims;
  if (name == "ddof") return &Keywords::ddof;
  if (name == "fill") return &Keywords::fill;
  return name == "left" ? &Keywords::left : &Keywords::right;
}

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

  [[nodiscard]] bool is_word(Token token, std::string_view word) const {
    return token.kind == TokenKind::Name && token.span.in(text_) == word;
  }

  /// Reads Fortran's `parameter (a = 1.5d0)`, if that comes next.
  bool read_parameter() {
    if (!is_word(token_, "parameter")) return false;
    Lexer ahead = lexer_;
    for (const TokenKind kind : {TokenKind::Open, TokenKind::Name, TokenKind::Assign,
                                 TokenKind::Number, TokenKind::Close}) {
      if (ahead.next().kind != kind) return false;
    }
    advance();
    advance();
    const Symbol name = symbol_at(token_.span);
    advance();
    advance();
    const std::uint32_t first = node_count();
    add_literal(lexer_.number());
    advance();
    use_of(name).is_assigned = true;
    tree_.statements.push_back({Statement::Kind::Assignment, name, first, first, first + 1});
    return true;
  }

  /// Passes C's `const double`, and refuses `a /= 2`, which Fortran would read as a comparison.
  void read_start_of_statement() {
    if (token_.kind != TokenKind::Name) return;
    const Token second = Lexer{lexer_}.next();
    if (second.span.in(text_) == "/=") {
      fail(second.span, "'/=' at the start of a statement is ambiguous",
           "to update a name, write it out, as in a = a / 2; to compare, write '!='");
    }
    if (!is_word(token_, "const") || !is_word(second, "double") || second.starts_line) return;
    advance();
    advance();
  }

  Statement::Kind read_statement() {
    if (read_parameter()) return Statement::Kind::Assignment;
    read_start_of_statement();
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
          if (token_.kind == TokenKind::OpenSquare && !after_line_break()) {
            read_name(token);
            open_list(Holds::Positions, token_.span);
            break;
          }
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
    read_closers_and_members();
    if (ends_statement()) {
      reduce_to_opener();
      if (stack_.back().token != TokenKind::End) refuse_innermost_opener();
      return false;
    }
    switch (token_.kind) {
      case TokenKind::Comma:
        reduce_to_opener();
        if (stack_.back().holds == Holds::Axes) return read_axis_comma();
        if (stack_.back().holds >= Holds::Positions) return read_list_comma();
        if (is_in_piece()) {
          stack_.back().holds = Holds::Piece;
        } else {
          ++expect_opener(TokenKind::Name).count;
        }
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
      default:
        if (!read_membership()) read_infix_operator();
        return true;
    }
    advance();
    return true;
  }

  void read_closers_and_members() {
    for (;;) {
      if (token_.kind == TokenKind::Close || token_.kind == TokenKind::CloseSquare) {
        close();
      } else if (token_.kind == TokenKind::RealMember || token_.kind == TokenKind::ImagMember) {
        const Op part = token_.kind == TokenKind::RealMember ? Op::RealPart : Op::ImagPart;
        emit(Node::Kind::Operation, part, 1, 0, token_.span);
        advance();
      } else {
        return;
      }
    }
  }

  /// At the bracket. The value before it is the first of the list.
  void open_list(Holds holds, Span span) {
    open(token_.kind, span);
    stack_.back().holds = holds;
    stack_.back().count = 2;
  }

  bool read_list_comma() {
    advance();
    if (token_.kind == TokenKind::Close || token_.kind == TokenKind::CloseSquare)
      return read_operator();
    ++stack_.back().count;
    return true;
  }

  /// Reads `in (` or `not in (`, if that comes next. Anywhere else, `in` is a name.
  bool read_membership() {
    const bool is_negated = token_.kind == TokenKind::Not && is_word(Lexer{lexer_}.next(), "in");
    if (is_negated) advance();
    if (!is_word(token_, "in")) return false;
    const Span word = token_.span;
    reduce_to_comparison();
    if (stack_.back().precedence == Precedence::Comparison)
      fail(word, "'in' next to a comparison is ambiguous", "add brackets");
    advance();
    if (token_.kind != TokenKind::Open && token_.kind != TokenKind::OpenSquare)
      fail(word, "expected a list in brackets after 'in'", "write x in (1, 2, 5)");
    open_list(Holds::Members, token_.span);
    stack_.back().op = is_negated ? Op::Not : Op{};
    return true;
  }

  /// Whether the innermost opener is a bracket directly in a call of `Piecewise`, before its comma.
  [[nodiscard]] bool is_in_piece() const {
    if (stack_.back().token != TokenKind::Open || stack_.back().holds != Holds::Value) return false;
    const Pending& call = stack_[stack_.size() - 2];
    return call.token == TokenKind::Name && call.span.in(text_) == "Piecewise";
  }

  /// The name just read is not a value, but says what the value after it is for. Returns as
  /// `read_operator` does.
  bool read_keyword(Pending& call) {
    const std::string_view name = name_at(text_, previous_.span);
    const std::string known = keywords_of(name_at(text_, call.span));
    Keywords& keywords = call.keywords;
    tree_.nodes.pop_back();
    if (known.empty()) {
      // The resolver tells an unknown function from one that has no keywords.
      if (keywords.stray == 0) keywords.stray = token_.span.offset;
      advance();
      return true;
    }
    if (known.find(fmt::format(" {}=", name)) == std::string::npos) {
      fail(previous_.span, "unknown keyword " + quoted(name),
           fmt::format("{} takes{}", name_at(text_, call.span), known));
    }
    std::uint8_t& position = keywords.*place_of_keyword(name);
    if (position != 0) fail(previous_.span, quoted(name) + " is given twice");
    const std::optional<std::uint32_t> form = find_form(name_at(text_, call.span));
    const bool is_in_order = keywords.first != 0 ? call.count == keywords.last() + 2
                             : form              ? forms()[*form].takes(call.count - 1)
                                                 : call.count == 2;
    if (!is_in_order) refuse_keyword_order(call);
    position = static_cast<std::uint8_t>(call.count - 1);
    if (keywords.first == 0) keywords.first = position;
    advance();
    return name != "axis" || read_start_of_axes(keywords);
  }

  /// Takes the bracket of a tuple, or the whole of `None`.
  bool read_start_of_axes(Keywords& keywords) {
    if (token_.kind == TokenKind::Open) {
      open(TokenKind::Open, token_.span);
      stack_.back().holds = Holds::Axes;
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
    if (const std::optional<std::uint32_t> index = find_form(name_at(text_, call.span))) {
      const Form& form = forms()[*index];
      fail(call.span, quoted(form.name) + " takes its arguments first, and then only keywords",
           fmt::format("write {}({})", form.name, form.parameters));
    }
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

  void reduce_to_comparison() {
    while (stack_.back().precedence > Precedence::Comparison) {
      const TokenKind token = stack_.back().token;
      if (token == TokenKind::Ampersand || token == TokenKind::Bar || token == TokenKind::Bang) {
        refuse_beside_comparison(text_, stack_.back().span);
      }
      reduce();
    }
  }

  void read_comparison(Operator comparison) {
    reduce_to_comparison();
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
    if (top.token == TokenKind::Question || top.token == TokenKind::If ||
        top.token == TokenKind::OpenSquare)
      refuse_innermost_opener();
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
    const Pending top = stack_.back();
    if (token_.kind == TokenKind::CloseSquare) {
      if (depth_ > 0 && top.token != TokenKind::OpenSquare) refuse_innermost_opener();
      expect_opener(TokenKind::OpenSquare);
    } else if (top.token != TokenKind::Open) {
      expect_opener(TokenKind::Name);
      if (top.keywords.first != 0 && top.count != top.keywords.last() + 1)
        refuse_keyword_order(top);
      tree_.nodes.push_back(
          {Node::Kind::Call, {}, top.count, symbol_at(top.span), top.span, top.keywords});
    }
    if (top.holds >= Holds::Positions) {
      const auto form = find_form(top.holds == Holds::Members ? membership_form : look_up_form);
      emit(Node::Kind::Form, {}, top.count, form.value(), top.span);
      if (top.op == Op::Not) emit(Node::Kind::Operation, Op::Not, 1, 0, top.span);
    }
    stack_.pop_back();
    --depth_;
    advance();
    if (top.holds != Holds::Piece) return;
    if (token_.kind != TokenKind::Comma && token_.kind != TokenKind::Close)
      fail(token_.span, "expected ',' or ')' after a value and its condition");
    emit(Node::Kind::Operation, Op::Tuple, 2, 0, top.span);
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
