#include "formats/parquet.h"

#include <arrow/array/array_dict.h>
#include <arrow/array/array_primitive.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include "base/fail.h"
#include "base/table.h"
#include "formats/text_file.h"

namespace covey::io {
namespace {

void check_size(const parquet::FileMetaData& data, const std::string& source) {
  double cells = 0;
  double bytes = 0;
  for (int g = 0; g < data.num_row_groups(); ++g) {
    const auto group = data.RowGroup(g);
    for (int c = 0; c < group->num_columns(); ++c) {
      const auto chunk = group->ColumnChunk(c);
      cells += static_cast<double>(std::max(chunk->num_values(), group->num_rows()));
      bytes += static_cast<double>(chunk->total_uncompressed_size());
    }
  }
  if (cells > kMostParquetCells || bytes > kLargestFile) {
    fail(source, "it unpacks to over {} million cells or {} MB. Keep only what is in use.",
         kMostParquetCells / 1e6, kLargestFile / 1'000'000);
  }
}

// Lists and records are left packed, and named in `nested`.
arrow::Result<std::shared_ptr<arrow::Table>> decode(const std::string& file,
                                                    std::vector<std::string>& nested) {
  // Not through Arrow's file systems, which would take some names for addresses on a network.
  ARROW_ASSIGN_OR_RAISE(const auto input, arrow::io::ReadableFile::Open(file));
  parquet::arrow::FileReaderBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Open(input));
  const auto data = builder.raw_reader()->metadata();
  check_size(*data, file);
  // Text stays in its dictionary, where one long value is not repeated for each row.
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  for (int c = 0; c < data->num_columns(); ++c) properties.set_read_dictionary(c, true);
  ARROW_ASSIGN_OR_RAISE(const auto reader, builder.properties(properties)->Build());
  std::vector<int> flat;
  for (int c = 0; c < data->num_columns(); ++c) {
    const parquet::schema::Node& field = *data->schema()->GetColumnRoot(c);
    if (field.is_primitive() && !field.is_repeated()) {
      flat.push_back(c);
    } else if (nested.empty() || nested.back() != field.name()) {
      nested.push_back(field.name());
    }
  }
  return reader->ReadTable(flat);
}

// A dictionary's values are cast before they are looked up.
arrow::Result<arrow::ArrayVector> to_numbers(const arrow::ChunkedArray& cells) {
  const auto options = arrow::compute::CastOptions::Unsafe(arrow::float64());
  arrow::ArrayVector chunks;
  for (std::shared_ptr<arrow::Array> chunk : cells.chunks()) {
    if (const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(chunk.get())) {
      ARROW_ASSIGN_OR_RAISE(const auto values,
                            arrow::compute::Cast(*coded->dictionary(), arrow::float64(), options));
      ARROW_ASSIGN_OR_RAISE(chunk, arrow::DictionaryArray::FromArrays(coded->indices(), values));
    }
    ARROW_ASSIGN_OR_RAISE(chunks.emplace_back(),
                          arrow::compute::Cast(*chunk, arrow::float64(), options));
  }
  return chunks;
}

Column convert(const Table& table, const std::string& name,
               const std::shared_ptr<arrow::ChunkedArray>& cells) {
  const auto cast = to_numbers(*cells);
  if (!cast.ok()) {
    const bool text = cells->type()->id() == arrow::Type::DICTIONARY;
    return {
        name,
        {},
        not_numbers(table, name, "values of type " + (text ? "text" : cells->type()->ToString()))};
  }
  Column column{name, {}};
  column.values.reserve(table.rows);
  for (const auto& chunk : *cast) {
    for (const std::optional<double> value : static_cast<const arrow::DoubleArray&>(*chunk)) {
      if (!value && column.fault.empty())
        column.fault = empty_cell(table, name, column.values.size());
      column.values.push_back(value.value_or(std::numeric_limits<double>::quiet_NaN()));
    }
  }
  return column;
}

}  // namespace

Table read_parquet(const std::filesystem::path& file) {
  open_file(file);
  std::vector<std::string> nested;
  const auto decoded = decode(file.string(), nested);
  if (!decoded.ok()) {
    fail(file.string(), "cannot be read as Parquet ({}). Write it again, or use CSV.",
         decoded.status().message());
  }
  const arrow::Table& source = **decoded;
  Table table{static_cast<std::size_t>(source.num_rows()), {}, file.string()};
  for (int c = 0; c < source.num_columns(); ++c) {
    table.columns.push_back(convert(table, source.field(c)->name(), source.column(c)));
  }
  for (const std::string& name : nested) {
    table.columns.push_back({name, {}, not_numbers(table, name, "lists or records")});
  }
  return table;
}

}  // namespace covey::io
