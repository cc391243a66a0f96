#pragma once

#include "paste/notes.hpp"

namespace cuwhy {

// The installed packages that messages name. They help to tell the framework, so they are noted first.
void note_message_packages(Notes& notes);

// Turns what the error messages say (their signatures' captures) into facts: versions of the
// framework and of the driver, and the loads that failed.
void note_message_facts(Notes& notes, Framework& failing, Run& run);

}  // namespace cuwhy
