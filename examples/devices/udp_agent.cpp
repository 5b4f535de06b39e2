// One agent in a process of its own, which talks to its two neighbours on a ring over UDP.
//
//   covey-udp-agent AGENT WISH PORT...
//
// Agent k listens on the k-th port of this machine. It wants to draw WISH, which it tells nobody,
// and all pay for the fleet's mean draw. It prints its step and decision until it is ended.
#include <arpa/inet.h>
#include <covey/device.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>
#include <system_error>
#include <thread>

namespace {

covey::TrackingProblem own_problem(double wish) {
  covey::AgentKind kind{.agents = {1, {{"wish", {wish}}}}};
  kind.decisions = {{.name = "draw", .min = {{"-100"}}, .max = {{"100"}}}};
  kind.aggregates = {{"load", {"draw"}}};
  kind.known_cost = {"0.5 * (draw - wish)^2 + 0.5 * load^2"};
  return {{kind}};
}

sockaddr_in loopback(const std::string& port) {
  return {AF_INET, htons(std::stoi(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

[[noreturn]] void run(int agent, double wish, const std::vector<std::string>& ports) {
  covey::Device device(own_problem(wish), {}, {agent, static_cast<int>(ports.size())});
  const int radio = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  const sockaddr_in own = loopback(ports.at(agent));
  if (radio < 0 || bind(radio, reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot listen");
  covey::Bytes buffer(1 << 16);
  while (true) {
    for (const auto& [to, bytes] : device.outgoing()) {
      const sockaddr_in other = loopback(ports.at(to));
      sendto(radio, bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&other),
             sizeof other);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    for (ssize_t size = 0; (size = recv(radio, buffer.data(), buffer.size(), 0)) >= 0;)
      device.receive(std::span(buffer).first(size));
    device.advance();
    if (device.step() % 100 != 0) continue;
    std::printf("%d %.12g\n", device.step(), device.decision()[0]);
    std::fflush(stdout);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::invalid_argument("usage: covey-udp-agent AGENT WISH PORT...");
    run(std::stoi(argv[1]), std::stod(argv[2]), {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
