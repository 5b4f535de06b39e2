#include "base/table.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include <cmath>

#include "covey/files.h"
#include "support.h"

namespace covey::test {
namespace {

using Values = std::vector<double>;

Values column(const Table& table, const std::string& name) {
  const int found = find_header(headers(table), name, table.source);
  REQUIRE(found >= 0);
  return numbers(table, found);
}

Values read(const std::string& text, const std::string& name = "need_kwh") {
  const Folder folder;
  return column(read_table(folder.write("t.csv", text)), name);
}

std::string refusal(const std::string& text) {
  return error_of([&] { read(text); });
}

template <class Builder, class Value>
std::shared_ptr<arrow::Array> array(const std::vector<Value>& values, bool ends_in_null = false) {
  Builder builder;
  for (const Value& value : values) REQUIRE(builder.Append(value).ok());
  if (ends_in_null) REQUIRE(builder.AppendNull().ok());
  return builder.Finish().ValueOrDie();
}

}  // namespace

TEST_CASE("A table reads the same however it was saved") {
  for (const std::string text : {
           "id,need_kwh\na,1.5\nb,-20\n",
           "\xEF\xBB\xBFneed_kwh,id\r\n1.5,a\r\n-20,b",
           "id,need_kwh\ra,1.5\rb,-20\r",
           "id;need_kwh\na;1,5\nb;-20\n",
           "sep=;\nid;need_kwh\na;1.5\nb;−20\n",
           "id\t Need kWh \na\t 1.5 \nb\t-2e1\n",
           "\"id\",\"need_kwh\"\n\"a, \"\"b\"\"\n\",\"1,5\"\n\"é\",\"-20\"\n",
           "Needs, March\n\nid,need_kwh\n\na,+1.5\n  \n,\nb,-20\n\n",
           "Needs;;\n;;\nid;need_kwh;\na;1,5;\nb;-20;\n",
           "need_kwh\n1,5\n\n-20\n",
           "Needs\nneed_kwh\n1.5\n-20\n",
           "sep=,\nid|a,need_kwh\na|b,1.5\nb|c,-20\n",
           "tags,need_kwh\na;b,1.5\nc;d,-20\n",
           "Report\nExported,2024-03-01\nid,need_kwh\na,1.5\nb,-20\n",
           "# By a, b, c\nid,need_kwh\na,1.5\nb,-20\n",
           "Needs,,\nneed_kwh,2019,2020\n1.5,1,2\n-20,3,4\n",
           ",need_kwh\n0,1.5\n1,-20\n",
           "# need_kwh,id\n1.5,a\n-20,b\n",
           "id,\"Need\r\n(kWh)\"\r\r\na,1.5\r\r\nb,-20\r\r\n\x1A",
           "id,need_kwh\na,1.5,,\nb,-20,,\n",
           "id,need_kwh,,\na,1.5\nb,-20,,see 3\n,,,a note\n",
           "id, need\u00A0kwh\na, \"1.5\"\nb,\u00A0-20\u00A0\n",
           "id;need_kwh\na;1,5\nb;-20\n\nAll figures are rounded\nSource: meters; 2024; raw\n",
           "id,need_kwh\na,1.5\nb,-20\nTotal,-18.5\n* estimated,\n",
           "id,need_kwh\nM\xFCller,1.5\nb,-20\n",
       }) {
    CAPTURE(text);
    CHECK(read(text) == Values{1.5, -20});
  }
}

TEST_CASE("A bad cell is an error with its line, and only if its column is used") {
  CHECK_THAT(refusal("id,need_kwh\n\n\"a\nb\",1\nc,\n"),
             ContainsSubstring("t.csv:5: column 'need_kwh' is empty"));
  CHECK_THAT(refusal("need_kwh\n1\n\"\"\n"),
             ContainsSubstring("t.csv:3: column 'need_kwh' is empty"));
  CHECK_THAT(refusal("need_kwh\n1\n12 kWh\n"),
             ContainsSubstring("t.csv:3: column 'need_kwh' holds"));
  CHECK_THAT(refusal("need_kwh\n1\nnan\n"), ContainsSubstring("t.csv:3:"));
  CHECK_THAT(refusal("need_kwh\n1\ninf\n"), ContainsSubstring("t.csv:3:"));
  CHECK_THAT(refusal("id,need_kwh\na,1\n \nb,1,5\n"),
             ContainsSubstring("t.csv:4: this line has 3"));
  CHECK_THAT(refusal("need_kwh,need_kwh\n1,2\n"), ContainsSubstring("two columns are named"));
  CHECK_THAT(refusal("\n\n"), ContainsSubstring("is empty"));
  CHECK_THAT(refusal("PK\3\4"), ContainsSubstring("Save the sheet as CSV"));
  CHECK_THAT(refusal(std::string("n\0e\0", 4)), ContainsSubstring("Save it as UTF-8"));
  CHECK(read("note,need_kwh\n,1\nn/a,2\n") == Values{1, 2});
}

TEST_CASE("A mark that may part thousands is never guessed at") {
  CHECK_THAT(refusal("id;need_kwh\na;1.234\nb;2,5\n"), ContainsSubstring("t.csv:2:"));
  CHECK_THAT(refusal("id,need_kwh\na,\"1,234\"\nb,20\n"), ContainsSubstring("thousands"));
  CHECK_THAT(refusal("id;need_kwh\na;1.234\nb;20\n"), ContainsSubstring("thousands"));
  CHECK(read("id;need_kwh\na;1,234\n") == Values{1.234});
  CHECK(read("id;need_kwh\na;1.234\nb;0.5\n") == Values{1.234, 0.5});
  CHECK(read("id,need_kwh\n\"a, b\",1.234\n") == Values{1.234});
}

TEST_CASE("Thousands marks are read where the file shows what they are") {
  CHECK(read("id,need_kwh\na,\"1,234.5\"\nb,\"2,000\"\nc,1.250\n") == Values{1234.5, 2000, 1.25});
  CHECK(read("id;need_kwh\na;-1.234,5\nb;2.000.000\nc;1,250\n") == Values{-1234.5, 2e6, 1.25});
  CHECK(read("id;need_kwh\na;1\u202F234,5\nb;2 000\nc;3'000\n") == Values{1234.5, 2000, 3000});
  for (const std::string cell : {"1 23", "12,34.5", "1.2.3", "--1", "-", "1,234,567", "5%"})
    CHECK_THAT(refusal("id;need_kwh\na;1\nb;" + cell + "\n"), ContainsSubstring("t.csv:3:"));
}

TEST_CASE("Numbers of any length are rounded as the standard library rounds them") {
  Dice dice(1);
  std::string text = "need_kwh\n";
  Values wanted;
  for (int k = 0; k < 20'000; ++k) {
    const double value = dice.uniform(-1, 1) * std::pow(10, dice.roll(-3, 15));
    const std::string cell = fmt::format("{:.{}f}", value, dice.roll(0, 17));
    wanted.push_back(std::stod(cell));
    text += cell + '\n';
  }
  CHECK(read(text) == wanted);
  std::ranges::replace(text, '.', ',');
  CHECK(read(text) == wanted);
}

TEST_CASE("No line is silently lost, and no total passes for data") {
  CHECK_THAT(refusal("id,need_kwh\na,1\nb,2\nAverage,9\n"), ContainsSubstring("t.csv:4: this"));
  CHECK_THAT(refusal("need_kwh\n1\n2\n3\n4\n5\n6\n7\n8\n36\n"), ContainsSubstring("like a total"));
  CHECK(read("need_kwh\n1\n2\n3\n") == Values{1, 2, 3});
  CHECK_THAT(refusal("id,need_kwh\na,1\nb\n"), ContainsSubstring("t.csv:3: this line has 1"));
  CHECK_THAT(refusal("id,need_kwh\na,1\nNote: b\nc,2\n"), ContainsSubstring("t.csv:3:"));
  CHECK_THAT(refusal("id,need_kwh\na,1\nvan two,\n"), ContainsSubstring("t.csv:3: column"));
  CHECK_THAT(refusal("need_kwh\n1\n\n#N/A\n"), ContainsSubstring("t.csv:4:"));
  CHECK_THAT(refusal("id,need_kwh,note\na,1,\nb,1,5,\n"), ContainsSubstring("t.csv:3: this line"));
  CHECK_THAT(refusal("id,need_kwh\n\"a,1\n\"b\",2\n"), ContainsSubstring("t.csv:2: a quote"));
  CHECK_THAT(refusal("id,need_kwh\na,1\nb,\"2\n"), ContainsSubstring("t.csv:3: a quote"));
}

TEST_CASE("Rows that sum up the others are left out or refused, and never read") {
  const std::string days = "day,need_kwh\nMon,10\nTue,20\nWed,30\nThu,22\n";
  const Values wanted{10, 20, 30, 22};
  for (const std::string end :
       {"Total,82\nAverage,20.5\n", "\nMean:,21\nMax,30\nMin,10\nMedian,21\n", "Maximum,30\n",
        "Total kWh,82\n", "Weekly average,20.50\nStd dev,8.23\nCount,4\n"}) {
    CAPTURE(end);
    CHECK(read(days + end) == wanted);
  }
  for (const std::string end :
       {"Total,99\n", "Max,30\n", ",82\n", ",20.5\n", "Subtotal,82\nFri,5\n"}) {
    CAPTURE(end);
    CHECK_THAT(refusal(days + end), ContainsSubstring("t.csv:6: this line looks like a total"));
  }
  const std::string dated = "2025-01-01,10\n2025-01-02,20\n2025-01-03,30\n2025-01-04,22\n";
  const std::string table = "day,need_kwh\n" + dated;
  for (const std::string row : {"Snitt,20.5\n", "Peak,30\n", "All,82\n"})
    CHECK_THAT(refusal(table + row), ContainsSubstring("t.csv:6: this line"));
  for (const std::string top : {"day,need_kwh\n,82\n", "day,need_kwh\nAll,82\n"})
    CHECK_THAT(refusal(top + dated), ContainsSubstring("t.csv:2: this line"));
  CHECK(read(table + "today,25\n").size() == 5);
  CHECK(read(",day,need_kwh\n0,Mon,10\n1,Tue,20\n2,Sum,30\n") == Values{10, 20});
  CHECK(read("name,need_kwh\nAnn,10\nMax,7\n") == Values{10, 7});
  CHECK(read("name,need_kwh\nAnn,10\nTotal Energies,7\n") == Values{10, 7});
  CHECK(read("kind,need_kwh\nmax,9\nlow,1\nmax,9\nmax,9\n") == Values{9, 1, 9, 9});
  CHECK(read("kind,need_kwh\nmean,10\nmean,10\n") == Values{10, 10});
}

TEST_CASE("Accents match however they are stored") {
  CHECK(read("id,E\u0301nergie\na,1\n", "\u00E9nergie") == Values{1});
  CHECK(read(std::string("\xFF\xFE\xE9\0\n\0\x37\0", 8), "\u00E9") == Values{7});
  CHECK(read(std::string("\xFE\xFF\0\xE9\0\n\0\x37", 8), "\u00E9") == Values{7});
  CHECK_THAT(refusal(std::string("\xFF\xFE\x61\0\0\xD8", 6)), ContainsSubstring("UTF-16"));
}

TEST_CASE("Lines are counted through a long table") {
  std::string text = "id,need_kwh\n";
  for (int k = 0; k < 150'000; ++k) text += k % 1000 == 0 ? " \n" : "a,1\n";
  CHECK(read(text).size() == 149'850);
  CHECK_THAT(refusal(text + "a,x\n"), ContainsSubstring("t.csv:150002:"));
  CHECK_THAT(refusal(text + "a,1,2\n"), ContainsSubstring("t.csv:150002:"));
}

TEST_CASE("Parquet columns of any numeric type are read") {
  const Folder folder;
  const auto source = arrow::Table::Make(
      arrow::schema({arrow::field("whole", arrow::int32()), arrow::field("real", arrow::float64()),
                     arrow::field("gaps", arrow::float32()), arrow::field("text", arrow::utf8())}),
      {array<arrow::Int32Builder, int>({3, -4}), array<arrow::DoubleBuilder, double>({0.1, 2}),
       array<arrow::FloatBuilder, float>({1}, true),
       array<arrow::StringBuilder, std::string>({"a", "b"})});
  const std::filesystem::path file = folder.path() / "t.parquet";
  const auto out = arrow::io::FileOutputStream::Open(file.string()).ValueOrDie();
  REQUIRE(parquet::arrow::WriteTable(*source, arrow::default_memory_pool(), out, 1).ok());
  REQUIRE(out->Close().ok());

  const Table table = read_table(file);
  CHECK(column(table, "whole") == Values{3, -4});
  CHECK(column(table, "real") == Values{0.1, 2});
  CHECK_THAT(error_of([&] { column(table, "gaps"); }), ContainsSubstring("t.parquet, row 2"));
  CHECK_THAT(error_of([&] { column(table, "text"); }), ContainsSubstring("Store it as numbers"));
  CHECK_THAT(error_of([&] { read_table(folder.write("bad.parquet", "a,b\n1,2\n")); }),
             ContainsSubstring("cannot be read as Parquet"));
}

}  // namespace covey::test
