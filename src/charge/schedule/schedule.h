// On and off slots for equal chargers that share a limit. Every job can start at slot 0.
#pragma once

#include <span>
#include <vector>

namespace covey::charging {

struct Job {
  int slots = 0;
  int due = 0;            // It should be on only in slots before this one.
  bool flexible = false;  // Whether it may wait for a better price.
  double last = 1;        // The share of its last slot that it uses.
  int rank = 0;           // Jobs are given in order of rank.
};

using Slots = std::vector<int>;  // In order.

// At most `sockets` jobs are on at once. The aims, each before the next:
//  1. Each rank in turn has as little energy late as it can. Among equals, the jobs are served in
//     the order given. No schedule has fewer late slots in all.
//  2. In each slot in turn, as many as can be are on of the jobs that are inflexible or late.
//  3. The others cost least, and among equal prices charge early. That is exact if the limit does
//     not bind or every `last` is 1. Otherwise it is exact for whole slots, and then improved until
//     no job can gain by moving alone or, on a small site, by displacing one other.
// Late slots take what room is left while the prices last, which must be until every job is due.
std::vector<Slots> schedule(std::span<const Job> jobs, std::span<const double> prices, int sockets);

}  // namespace covey::charging
