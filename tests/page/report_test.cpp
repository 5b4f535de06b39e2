#include "covey/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>

#include "covey/files.h"
#include "page/csv.h"
#include "page/escape.h"
#include "page/json.h"
#include "page/thinner.h"
#include "page/words.h"
#include "support.h"

namespace covey::test {
namespace {

namespace fs = std::filesystem;
using report::Json;
using report::kGap;
using Names = std::set<std::string>;

std::string text_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

Names names_in(const fs::path& folder) {
  Names names;
  for (const fs::path& entry : fs::directory_iterator(folder)) names.insert(entry.filename());
  return names;
}

// The data of the page's charts under this title.
std::vector<Json> charts(const std::string& page, const std::string& title) {
  const std::string start = "aria-label=\"" + title + R"("><script type="application/json">)";
  std::vector<Json> found;
  for (std::size_t at = page.find(start); at != std::string::npos; at = page.find(start, at)) {
    at += start.size();
    found.push_back(Json::parse(page.substr(at, page.find("</script>", at) - at)));
  }
  return found;
}

std::vector<double> values(const Json& chart, std::size_t series, const char* key = "values") {
  return chart["series"][series][key].get<std::vector<double>>();
}

TrackingProblem agents_with_one_decision(std::size_t agents) {
  TrackingProblem problem{{{.agents = {agents}, .decisions = {{"x"}}}}};
  return problem;
}

template <class Recorder>
void record(Recorder& recorder, const TrackingProblem& problem, int step,
            const std::vector<double>& x, std::optional<double> regret = {}) {
  const std::array kinds{std::span<const double>(x)};
  recorder.record(problem, {step, kinds, regret, regret});
}

TEST_CASE("thinning keeps each stretch's high and low, in order") {
  Dice dice(1);
  for (const std::size_t size : {1, 2, 999, 1000, 1001, 2001, 77'777}) {
    std::vector<double> all;
    report::Thinner thinner(1);
    for (std::size_t p = 0; p < size; ++p)
      thinner.add(static_cast<double>(p), std::array{all.emplace_back(dice.uniform())});
    const std::vector<double> kept = thinner.trace(0);
    REQUIRE(kept.size() <= report::Plot::kMostPoints);
    if (size <= report::Plot::kMostPoints) {
      CHECK(kept == all);
      continue;
    }
    std::vector<double> at;
    std::vector<double> expected;
    for (std::size_t first = 0; first < size; first += thinner.stretch()) {
      const std::size_t end = std::min(size, first + thinner.stretch());
      const auto [low, high] = std::minmax_element(all.begin() + first, all.begin() + end);
      at.push_back(static_cast<double>(first));
      expected.push_back(*std::min(low, high));
      if (end - first == 1) continue;
      at.push_back(static_cast<double>(end - 1));
      expected.push_back(*std::max(low, high));
    }
    CHECK(thinner.at() == at);
    CHECK(kept == expected);
  }
}

TEST_CASE("any bytes become valid text, and valid text is left alone") {
  CHECK(report::readable("caf\xe9 \x1b[2J") == "caf\\xe9 \\x1b[2J");
  Dice dice(2);
  constexpr std::array kEdges{0x41, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                              0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
  const auto valid = [](const std::string& text) { return Json::accept('"' + text + '"'); };
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string text;
    for (int k = dice.roll(1, 4); k > 0; --k) text += static_cast<char>(kEdges[dice.roll(0, 17)]);
    std::string mended = report::readable(text);
    if (valid(text) != (mended == text)) FAIL(mended);
    std::ranges::replace(mended, '\\', '/');
    if (!valid(mended)) FAIL(mended);
  }
}

TEST_CASE("figures are grouped, and keep their whole part") {
  CHECK(report::figure_of(0.0123456) == "0.01235");
  CHECK(report::figure_of(-1234567.8) == "-1,234,568");
  CHECK(report::figure_of(12000) == "12,000");
  CHECK(report::figure_of(1000.5, 7) == "1,000.5");
  CHECK(report::figure_of(1000, 7) == "1,000");
  CHECK(report::figure_of(-0.0) == "0");
  CHECK(report::percent(9.996) == "1,000%");
  CHECK(report::percent(kGap) == "none");
}

TEST_CASE("a table keeps names as text and numbers exact") {
  const Folder scratch;
  report::Folder folder(scratch.path(), {});
  folder.claim("test", {"names.csv", "numbers.csv"});
  report::Csv names(folder, "names.csv", {"name", "n"});
  names.row("=1+1", -2);
  names.row("a,\"b\"", -0.0);
  names.row(" @x", kGap);
  names.row("van-1\xff", std::optional<double>());
  names.finish();
  report::Csv numbers(folder, "numbers.csv", {"a", "b"});
  Dice dice(3);
  std::vector<double> written{-2.2250738585072014e-308, 1e15, 999'999'999'999'999, 1e300};
  while (written.size() < 30'000)
    written.push_back(std::ldexp(dice.uniform() - 0.5, dice.roll(-70, 70)));
  for (const double value : written) numbers.row(value, 0);
  numbers.finish();
  folder.commit("page", "{}");
  CHECK(text_of(scratch.path() / "names.csv") ==
        "name,n\n'=1+1,-2\n\"a,\"\"b\"\"\",0\n' @x,\nvan-1\\xff,\n");
  CHECK(read_table(scratch.path() / "numbers.csv").columns[0].values == written);
}

TEST_CASE("a folder changes only on commit, and drops an earlier run's files") {
  const Folder scratch;
  const auto run = [&](const fs::path& where, const std::vector<fs::path>& inputs) {
    auto folder = std::make_unique<report::Folder>(scratch.path() / where, inputs);
    folder->claim("test", {"a.csv", "b.csv"});
    folder->append("a.csv", "new");
    return folder;
  };
  scratch.write(".covey-notes/mine.txt", "not a run's");
  const auto first = run(".", {});
  first->append("a.csv", " at first");
  first->append("b.csv", "old");
  first->commit("page", "{}");
  const fs::path input = scratch.path() / "a.csv";
  const Names before = names_in(scratch.path());
  run(".", {});
  run("x/y/", {});
  for (const char* way : {".", "new/.."})
    CHECK_THAT(error_of([&] { run(way, {input}); }), ContainsSubstring("would replace this input"));
  CHECK_THAT(error_of([&] { run("a.csv", {}); }), ContainsSubstring("Not a directory"));
  CHECK(names_in(scratch.path()) == before);
  CHECK(text_of(input) == "new at first");

  const auto second = run(".", {});
  second->commit("page", "{}");
  CHECK(names_in(scratch.path()) ==
        Names{".covey-notes", ".covey.json", "a.csv", "report.html", "summary.json"});
  CHECK(text_of(input) == "new");
  CHECK_THAT(error_of([&] { second->commit("", ""); }), ContainsSubstring("Open it anew"));
}

TEST_CASE("a folder takes one run at a time, and spares a file that comes during it") {
  const Folder scratch;
  report::Folder folder(scratch.path(), {});
  folder.claim("test", {"a.csv"});
  CHECK_THAT(error_of([&] { report::Folder(scratch.path(), {}, std::chrono::milliseconds(10)); }),
             ContainsSubstring("another run is using this folder"));
  const fs::path mine = scratch.write("a.csv", "mine");
  CHECK_THAT(error_of([&] { folder.commit("", ""); }), ContainsSubstring("not as covey wrote it"));
  CHECK(text_of(mine) == "mine");
}

TEST_CASE("a page thins what is too long, and says so") {
  report::Plot plot{{"t"}, {"y"}, {}, {{"</script><!--", {}}}};
  for (int p = 0; p < 100'000; ++p) {
    plot.at.push_back(p);
    plot.series[0].values.push_back(p == 54'321 ? 1000.002 : 1000.001);
  }
  report::RowChart schedule{{"t"}, std::vector<report::RowChart::Row>(500), {{"on"}}};
  schedule.layers[0].spans = report::bars(std::vector<double>(500, 1));
  report::ReportContent content{"<b>"};
  content.figures = {{"long", "", {plot}}, {"tall", "", {schedule}, report::Rows(501, {"cell"})}};
  const std::string page = to_html(content);
  CHECK(page.size() < 120'000);
  CHECK(page.find("<b>") == std::string::npos);
  CHECK(page.find("<!--") == std::string::npos);
  const Json chart = charts(page, "long").at(0);
  CHECK(chart["series"][0]["name"] == "</script><!--");
  CHECK(std::ranges::max(values(chart, 0)) == 1000.002);
  CHECK(charts(page, "tall").at(0)["series"][0]["spans"].size() == 60);
  for (const char* note : {"Each stretch of 256 points", "The first 60 of 500 rows",
                           "Table of the first 200 of 500 rows"}) {
    CHECK(page.find(note) != std::string::npos);
  }
}

TEST_CASE("the page of a huge fleet is small, and finds the riskiest and the tightest") {
  Fleet fleet;
  SolveSummary summary;
  summary.objective = 1;
  summary.certificate = {.epsilon = 0.5, .beta = 1e-6};
  for (int i = 0; i < 100'000; ++i) {
    summary.certificate.agents.push_back(
        {"agent" + std::to_string(i), Bound::kRhs, i == 76'543 ? 0.01 : 1e-6 + 1e-12 * i});
  }
  for (int j = 0; j < 5000; ++j) {
    fleet.limits.push_back({"limit" + std::to_string(j), j == 1234 ? 49.5 : -kInfinity, 100});
    summary.use.push_back(j == 4321 ? 100 : 50);
  }
  const std::string page = to_html(fleet, summary);
  CHECK(page.size() < 200'000);
  const std::vector<Json> risks = charts(page, "Risk by agent");
  CHECK(risks.at(0)["rows"][0][0] == "agent76543");
  CHECK(risks.at(0)["rows"][1][0] == "agent99999");
  CHECK(risks.at(1)["at"].back() == 100'000);
  CHECK(values(risks.at(1), 0)[0] == 0.01);
  const Json limits = charts(page, "Use of the shared limits").at(0);
  CHECK(limits["rows"][0] == Json::array({"limit4321", "100, max 100"}));
  CHECK(limits["rows"][1] == Json::array({"limit1234", "50, min 49.5"}));
  CHECK(limits["series"][0]["spans"][2][2] == 50);
  CHECK(page.find("12 riskiest of 100,000 agents") != std::string::npos);

  fleet.limits.pop_back();
  CHECK_THAT(error_of([&] { to_html(fleet, summary); }), ContainsSubstring("another fleet"));
}

TEST_CASE("the page of a million steps is small, and keeps one step's spike") {
  const TrackingProblem problem = agents_with_one_decision(12);
  TrackRecorder recorder;
  std::vector<double> x(12, 1);
  for (int step = 0; step <= 1'000'000; ++step) {
    x[11] = step == 654'321 ? 13 : 1;
    record(recorder, problem, step, x, step <= 1 ? 8 : 0);
  }
  TrackSummary summary;
  summary.regret = 8;
  const std::string page = to_html(summary, recorder);
  CHECK(page.size() < 200'000);
  const Json paths = charts(page, "Decisions over time").at(0);
  CHECK(std::ranges::max(values(paths, 0)) == 13);
  CHECK(std::ranges::max(values(paths, 0, "lower")) == 1);
  CHECK(std::ranges::max(values(paths, 4)) == 2);
  // Step 0 is no part of R_T.
  const Json regret = charts(page, "Average dynamic regret").at(0);
  CHECK(regret["series"][0]["values"].back() == 8e-6);
  CHECK(regret["y"]["scale"] == "log");
  CHECK(page.find("Each stretch of 2,048 steps") != std::string::npos);

  x.pop_back();
  CHECK_THAT(error_of([&] { record(recorder, problem, 1, x); }),
             ContainsSubstring("another problem"));
}

TEST_CASE("an absent agent has no rows, and a gap in its line") {
  const Folder scratch;
  const TrackingProblem problem = agents_with_one_decision(2);
  ResultFolder folder(scratch.path(), ResultFolder::Job::kTrack, {});
  record(folder, problem, 0, {1, kGap});
  record(folder, problem, 1, {2, 0.5});
  record(folder, problem, 2, {kGap, kGap});
  folder.write(TrackSummary{});
  CHECK(text_of(scratch.path() / "trajectory.csv") == "step,agent,x\n0,0,1\n1,0,2\n1,1,0.5\n");
  const Json chart = charts(text_of(scratch.path() / "report.html"), "Decisions over time").at(0);
  CHECK(chart["series"][1]["values"].dump() == "[null,0.5,null]");
}

TEST_CASE("a finished run can write its folder, with or without a recorder's steps") {
  const Folder scratch;
  TrackingInput input = read_tracking(COVEY_SOURCE_DIR "/examples/building/votes.toml");
  TrackRecorder recorder;
  input.options.on_step = [&](const TrackStep& step) { recorder.record(input.problem, step); };
  const TrackSummary summary = track(input.problem, input.options);
  ResultFolder(scratch.path(), ResultFolder::Job::kTrack, {}).write(summary, recorder);
  CHECK(names_in(scratch.path()) ==
        Names{".covey.json", "learned.csv", "report.html", "summary.json"});
  const Json regret =
      charts(text_of(scratch.path() / "report.html"), "Average dynamic regret").at(0);
  CHECK_THAT(regret["series"][0]["values"].back().get<double>(),
             WithinRel(value_of(summary.average_regret), 1e-4));
  const std::string bare = to_html(summary, TrackRecorder());
  CHECK(charts(bare, "Decisions over time").empty());
  CHECK(charts(bare, "What was learned about each person").size() == 12);
}

}  // namespace
}  // namespace covey::test
