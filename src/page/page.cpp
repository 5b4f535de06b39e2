// Lays a digest out as a page. page.js draws its charts.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "page/assets.h"
#include "page/chart_json.h"
#include "page/content.h"
#include "page/escape.h"
#include "page/words.h"

namespace covey::report {
namespace {

constexpr std::size_t kMostOpenRows = 8;
constexpr std::string_view kBullet = "  - ";

// The policy lets the page fetch nothing, whatever it holds.
constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
)";

std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  if (text.empty()) return "";
  return fmt::format("<{0}{1}>{2}</{0}>\n", tag,
                     style.empty() ? "" : fmt::format(" class=\"{}\"", style), html_text(text));
}

// A line may otherwise break inside a number such as 1e-06.
std::string headline(std::string_view tag, std::string_view text) {
  std::string html = element(tag, text);
  for (std::size_t at = html.find("e-"); at != std::string::npos; at = html.find("e-", at + 1)) {
    if (!is_digit(html[at - 1]) || !is_digit(html[at + 2])) continue;
    constexpr std::string_view kOpen = "<span class=\"whole\">";
    html.insert(at + 3, "</span>").insert(at, kOpen);
    at += kOpen.size();
  }
  return html;
}

// Such a column is set flush right.
bool holds_numbers(const Rows& rows, std::size_t column) {
  const auto numeric = [&](const std::vector<std::string>& row) {
    if (column >= row.size() || row[column].empty() || row[column] == "none") return true;
    return is_digit(row[column][row[column].size() > 1 && row[column][0] == '-' ? 1 : 0]);
  };
  return column > 0 && std::all_of(rows.begin() + 1, rows.end(), numeric);
}

std::string table(const Rows& rows) {
  if (rows.empty()) return "";
  const std::size_t count = rows.size() - 1;
  const std::size_t shown = std::min(count, Figure::kMostTableRows);
  std::vector<bool> numeric(rows[0].size());
  for (std::size_t k = 0; k < numeric.size(); ++k) numeric[k] = holds_numbers(rows, k);
  std::string html = "<div class=\"scroll\"><table>\n";
  for (std::size_t r = 0; r <= shown; ++r) {
    html += "<tr>";
    for (std::size_t k = 0; k < rows[r].size(); ++k) {
      html += fmt::format("<{}{}>{}", r == 0 ? "th" : "td",
                          k < numeric.size() && numeric[k] ? " class=\"n\"" : "",
                          html_text(rows[r][k]));
    }
    html += '\n';
  }
  html += "</table></div>\n";
  if (count <= kMostOpenRows) return html;
  return fmt::format("<details><summary>Table of {}{}</summary>\n{}</details>\n",
                     shown < count ? fmt::format("the first {} of ", shown) : "",
                     counted(static_cast<double>(count), "row"), html);
}

std::string pairs(const Rows& rows, std::string_view style) {
  std::string html;
  for (const auto& row : rows)
    html += "<div>" + element("dt", row.at(0)) + element("dd", row.at(1)) + "</div>";
  return html.empty() ? "" : fmt::format("<dl class=\"{}\">{}</dl>\n", style, html);
}

std::string section(const Figure& figure) {
  std::string charts;
  std::string cut;
  for (const Chart& chart : figure.charts) {
    charts += fmt::format(
        "<div class=\"chart\" role=\"img\" aria-label=\"{}\"><script "
        "type=\"application/json\">{}</script></div>\n",
        html_text(figure.title), to_json(chart, cut));
  }
  std::string caption = figure.caption;
  append(caption, cut);
  const std::string body =
      charts.empty() ? element("p", caption, "caption")
                     : fmt::format("<figure><div class=\"charts\">\n{}</div>\n{}</figure>\n",
                                   charts, element("figcaption", caption, "caption"));
  const std::string directory =
      figure.directory
          ? fmt::format(
                "<div class=\"directory\"><script type=\"application/json\">{}</script></div>\n",
                to_json(*figure.directory))
          : "";
  return "<section>\n" + element("h2", figure.title) + body + directory + table(figure.table) +
         "</section>\n";
}

std::string details(const ReportContent& content) {
  std::string html = pairs(content.facts, "facts") + table(content.table);
  for (const std::string& note : content.notes) {
    if (std::ranges::count(content.lead, note) > 0) continue;
    html += note.starts_with(kBullet) ? element("p", note.substr(kBullet.size()), "item")
                                      : element("p", note);
  }
  return html.empty() ? "" : "<section>\n<h2>Details</h2>\n" + html + "</section>\n";
}

}  // namespace

std::string to_html(const ReportContent& content) {
  std::string page(kHead);
  page += element("title", content.command + ": " + content.answer);
  page += fmt::format("<style>{}</style>\n<main>\n<header{}>\n", page_style(),
                      content.usable ? "" : " class=\"unusable\"");
  page += element("p", content.command, "command") + headline("h1", content.answer);
  for (const std::string& sentence : content.lead) page += headline("p", sentence);
  page += pairs(content.highlights, "highlights") + "</header>\n";
  for (const Figure& figure : content.figures) page += section(figure);
  page += details(content) + "</main>\n";
  if (std::ranges::all_of(content.figures,
                          [](const Figure& f) { return f.charts.empty() && !f.directory; }))
    return page;
  return page + fmt::format(
                    "<footer><noscript>The charts need JavaScript.</noscript></footer>\n"
                    "<script>{}</script>\n",
                    page_script());
}

}  // namespace covey::report
