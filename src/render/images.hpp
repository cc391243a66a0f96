// A fix for an image file, as lines for the end of its Dockerfile or flags for its start. None of them is a
// command for the host's shell.
#pragma once

#include "render/instructions.hpp"

namespace cuwhy {

// None if the words cannot stand on one line.
std::vector<Instruction> run_in_image(const Strings& words, const Variables& variables = {});

// From a distribution's command, as it is typed on a machine.
std::vector<Instruction> install_in_image(std::string_view command);

// Where a fix makes a new environment.
constexpr const char* environment_in_image = "/opt/gpu-env";

// Lets the loader find NVIDIA's wheels. Their site-packages is `folder`, with the shell pattern `below` it.
std::vector<Instruction> expose_wheels_in_image(const Setup& setup, const std::string& folder,
                                                std::string_view below = "");
// The actions, each followed by the variables that its lines rely on.
Actions with_image_variables(const Setup& setup, const Actions& actions);

bool changes_variable(const Action& action);
// For all the actions that do, together. None if one of them cannot be spelled.
std::vector<Instruction> image_variable_instructions(const Setup& setup, const Actions& actions);

}  // namespace cuwhy
