#include "cli/tables/reading/total_labels.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <unordered_map>

namespace cuexpr::io {
namespace {

// Each is in lower case and without spaces. Only ASCII is lowered, so Cyrillic has each case.
const std::unordered_map<std::string_view, TotalLabel>& label_words() {
  static const auto words = [] {
    std::unordered_map<std::string_view, TotalLabel> all;
    const auto add = [&all](TotalLabel label, std::initializer_list<std::string_view> spellings) {
      for (const std::string_view spelling : spellings) all.emplace(spelling, label);
    };
    add(TotalLabel::Plain, {"total", "totals", "grandtotal", "grandtotals", "sum", "sums"});
    add(TotalLabel::Subtotal, {"subtotal", "subtotals", "subtotaal", "subtotale", "soustotal",
                               "zwischensumme", "teilergebnis", "小计", "小計", "소계"});
    add(TotalLabel::Foreign, {"gesamt",
                              "insgesamt",
                              "gesamtsumme",
                              "gesamtergebnis",
                              "gesamtbetrag",
                              "summe",
                              "endsumme",
                              "zusammen",
                              "totale",
                              "totales",
                              "totaux",
                              "totaal",
                              "eindtotaal",
                              "totalt",
                              "totalgénéral",
                              "totalgeneral",
                              "totalgeral",
                              "sumtotal",
                              "ialt",
                              "razem",
                              "ogółem",
                              "celkem",
                              "összesen",
                              "yhteensä",
                              "toplam",
                              "ukupno",
                              "итого",
                              "Итого",
                              "ИТОГО",
                              "всего",
                              "Всего",
                              "ВСЕГО",
                              "合计",
                              "合計",
                              "总计",
                              "總計",
                              "総計",
                              "합계",
                              "Σ",
                              "∑"});
    add(TotalLabel::Vague,
        {"all", "overall", "alle", "tot", "somme", "somma", "suma", "summa", "soma", "ergebnis"});
    add(TotalLabel::Hint, {"average", "avg", "mean", "mittelwert", "durchschnitt", "moyenne"});
    return all;
  }();
  return words;
}

TotalLabel label_of_word(std::string_view word) {
  const auto found = label_words().find(word);
  return found != label_words().end() ? found->second : TotalLabel::None;
}

// What a word means among others.
TotalLabel label_of_part(std::string_view word) {
  const TotalLabel label = label_of_word(word);
  if (label == TotalLabel::Subtotal) return label;
  if (label >= TotalLabel::Foreign) return TotalLabel::Mention;
  if (word.starts_with("gesamt") || word.ends_with("summe")) return TotalLabel::Mention;
  return std::min(label, TotalLabel::Hint);
}

// The bytes of the space or punctuation mark that some UTF-8 text starts with, or 0.
std::size_t separator_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return std::isalnum(first) != 0 ? 0 : 1;
  if (first == 0xC2) return 2;  // the no-break space, and the signs of Latin-1
  return text.starts_with("\xE2\x80") || text.starts_with("\uFF1A") ? 3
                                                                    : 0;  // dashes, a wide colon
}

}  // namespace

TotalLabel total_label(std::string_view cell) {
  constexpr std::size_t longest_label = 80;
  if (cell.size() > longest_label) return TotalLabel::None;
  std::string letters;
  std::size_t word_start = 0;
  TotalLabel label = TotalLabel::None;
  const auto end_word = [&] {
    label = std::max(label, label_of_part(std::string_view{letters}.substr(word_start)));
    word_start = letters.size();
  };
  while (!cell.empty()) {
    const std::size_t separator = separator_length(cell);
    if (separator > 0) {
      end_word();
    } else {
      const char letter = cell.front();
      letters += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    cell.remove_prefix(std::clamp<std::size_t>(separator, 1, cell.size()));
  }
  end_word();
  return std::max(label, label_of_word(letters));
}

}  // namespace cuexpr::io
