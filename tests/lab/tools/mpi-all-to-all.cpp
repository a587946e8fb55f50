// Loads Open MPI when it runs, so that only the guest need have it.
#include <dlfcn.h>

#include <cstdint>
#include <stdexcept>

#include "tests/lab/tools/tool.hpp"

namespace {

constexpr const char* kUsage = R"(usage: mpirun ... mpi-all-to-all WORDS

Each rank sends each other that many 32-bit words, and checks every word that it gets.
)";

void* symbol(const char* name) {
  static void* const library = ::dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
  void* const found = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (found == nullptr) throw std::runtime_error(fmt::format("Open MPI has no {}", name));
  return found;
}

template <typename... Arguments>
void call(const char* name, Arguments... arguments) {
  if (reinterpret_cast<int (*)(Arguments...)>(symbol(name))(arguments...) != 0) {
    throw std::runtime_error(fmt::format("{} failed", name));
  }
}

std::uint32_t word(std::size_t from, std::size_t to, std::size_t place) {
  return static_cast<std::uint32_t>(from << 28U | to << 24U | place);
}

int run(const lab::Arguments& arguments) {
  if (arguments.size() != 1 || arguments[0].starts_with('-')) throw lab::BadUsage();
  const int count = std::stoi(arguments[0]);
  void* const world = symbol("ompi_mpi_comm_world");
  void* const type = symbol("ompi_mpi_uint32_t");
  int rank = 0;
  int ranks = 0;
  call("MPI_Init", nullptr, nullptr);
  call("MPI_Comm_rank", world, &rank);
  call("MPI_Comm_size", world, &ranks);

  const auto words = static_cast<std::size_t>(count);
  const auto self = static_cast<std::size_t>(rank);
  std::vector<std::uint32_t> sent(words * static_cast<std::size_t>(ranks));
  std::vector<std::uint32_t> received(sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) sent[i] = word(self, i / words, i % words);
  call("MPI_Alltoall", sent.data(), count, type, received.data(), count, type, world);
  for (std::size_t i = 0; i < received.size(); ++i) {
    if (received[i] != word(i / words, self, i % words)) {
      throw std::runtime_error("a word is wrong");
    }
  }
  fmt::print("rank {} of {}: all words are right\n", rank, ranks);
  call("MPI_Finalize");
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
