#include <arrow/array/array_primitive.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

#include "core/fail.h"
#include "core/table.h"
#include "io/sheet.h"
#include "io/text_file.h"

namespace covey::io {
namespace {

arrow::Result<std::shared_ptr<arrow::Table>> decode(std::string_view bytes) {
  // From memory, as Arrow would take some file names for addresses on a network.
  const auto input =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
  return reader->ReadTable();
}

Column convert(const Table& table, const std::string& name,
               const std::shared_ptr<arrow::ChunkedArray>& cells) {
  const auto cast =
      arrow::compute::Cast(cells, arrow::compute::CastOptions::Unsafe(arrow::float64()));
  if (!cast.ok()) {
    return {name,
            {},
            fmt::format("{}: column {} holds values of type {}. Store it as numbers.", table.source,
                        quote(name), cells->type()->ToString())};
  }
  Column column{name, {}};
  column.values.reserve(table.rows);
  for (const auto& chunk : cast->chunked_array()->chunks()) {
    for (const std::optional<double> value : static_cast<const arrow::DoubleArray&>(*chunk)) {
      if (!value && column.fault.empty()) {
        column.fault = fmt::format("{}: column {} is empty. Fill it in, or remove the row.",
                                   place(table, column.values.size()), quote(name));
      }
      column.values.push_back(value.value_or(std::numeric_limits<double>::quiet_NaN()));
    }
  }
  return column;
}

}  // namespace

Table read_parquet(const std::filesystem::path& file) {
  const std::string contents = read_bytes(file);
  const auto decoded = decode(contents);
  if (!decoded.ok()) {
    fail(file.string(), "cannot be read as Parquet ({}). Write it again, or use CSV.",
         decoded.status().message());
  }
  const arrow::Table& source = **decoded;
  Table table{static_cast<std::size_t>(source.num_rows()), {}, file.string()};
  for (int c = 0; c < source.num_columns(); ++c) {
    table.columns.push_back(convert(table, source.field(c)->name(), source.column(c)));
  }
  return table;
}

}  // namespace covey::io
