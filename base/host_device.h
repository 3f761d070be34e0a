#pragma once

/// Marks a formula that every back end compiles. A back end that needs a qualifier on it defines this itself.
#ifndef QUELL_HOST_DEVICE
#define QUELL_HOST_DEVICE
#endif
