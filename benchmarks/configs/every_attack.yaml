sweep:
  attacks: [random, average, love_hate, bandwagon, reverse_bandwagon, segment, popular,
            average_over_popular, power_user, mimic, optimized, gradient, revadv]
