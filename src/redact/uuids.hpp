// A GPU's UUID names one card for good, so it is not for posting.
#pragma once

#include "base/shell.hpp"
#include "setup/setup.hpp"

namespace cuwhy {

// Numbers the GPUs and their instances, so that each variable still names the same ones.
void number_uuids(Setup& setup);

// Takes out whatever has the form of one.
void remove_uuids(std::string& text);

// Has a command ask nvidia-smi for each of these GPUs' UUIDs, so that it runs without holding one.
std::string asking_for_uuids(std::string_view command, Shell shell, const std::vector<Gpu>& gpus);

bool has_numbered_uuids(const Setup& setup);

}  // namespace cuwhy
