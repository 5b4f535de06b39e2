// Stands in for src/formats/parquet.cpp. The user's own pyarrow reads the file, so that the module
// carries no Arrow: that would be several times its size.
#include "formats/parquet.h"

#include "base/fail.h"
#include "convert.h"
#include "formats/text_file.h"

covey::Table covey::io::read_parquet(const std::filesystem::path& file) {
  namespace nb = nanobind;
  using python::Given;
  open_file(file);
  const nb::gil_scoped_acquire locked;
  const Given read(nb::module_::import_("covey._parquet")
                       .attr("read")(nb::bytes(file.c_str()), kMostParquetCells, kLargestFile),
                   "");
  if (const Given fault = read["fault"]) fail(file.string(), "{}", fault.text());
  Table table{static_cast<std::size_t>(read["rows"].number()), {}, file.string()};
  for (const Given& given : read["columns"].items()) {
    Column& column = table.columns.emplace_back(Column{given["name"].text(), {}});
    if (const Given type = given["type"]) {
      column.fault = not_numbers(table, column.name, "values of type " + type.text());
      continue;
    }
    const python::Numbers values(given["values"]);
    column.values.assign(values.values().begin(), values.values().end());
    if (const Given row = given["first_empty"])
      column.fault = empty_cell(table, column.name, static_cast<std::size_t>(row.number()));
  }
  return table;
}
