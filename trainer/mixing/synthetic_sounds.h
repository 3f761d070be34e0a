#pragma once

#include "base/random.h"
#include "trainer/mixing/audio_pool.h"

// What corpora seldom have enough of.

namespace quell {

Take white_noise_tape(Random& random, int64_t samples);

// One period of a tone, as a Cut takes it.
Take sine_period();
/// Hum or buzz, with a random number of harmonics of random sizes and phases.
Take hum_period(Random& random);

/// A direct path and decaying noise, whose treble dies sooner.
Take synthetic_room(Random& random, int rate, int longest);

double log_uniform(Random& random, double low, double high);

}  // namespace quell
