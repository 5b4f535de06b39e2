#pragma once

#include <algorithm>
#include <boost/pfr/core.hpp>
#include <ranges>
#include <tuple>
#include <type_traits>

namespace covey::fleet {

// Whether two plain structs agree in every field, so that one added later cannot be forgotten.
template <class Value>
bool are_same(const Value& a, const Value& b) {
  if constexpr (std::ranges::range<Value>) {
    using Item = std::ranges::range_value_t<Value>;
    if constexpr (std::is_arithmetic_v<Item>) {
      return a == b;
    } else {
      return std::ranges::equal(a, b, are_same<Item>);
    }
  } else if constexpr (requires { a.has_value(); }) {
    return a && b ? are_same(*a, *b) : !a && !b;
  } else if constexpr (std::is_aggregate_v<Value>) {
    return [&]<std::size_t... Fields>(std::index_sequence<Fields...>) {
      return (are_same(boost::pfr::get<Fields>(a), boost::pfr::get<Fields>(b)) && ...);
    }(std::make_index_sequence<boost::pfr::tuple_size_v<Value>>{});
  } else {
    return a == b;
  }
}

}  // namespace covey::fleet
