/* Loops stand in for logarithms, since loading libm would slow the start of every query. */
#include "write/scale.h"

#include "write/readable.h"

enum {
    MOST_STEPS = 5
};

static double power_not_above(double base, double number)
{
    double power = 1;

    while (power * base <= number)
        power *= base;
    while (power > number)
        power /= base;
    return power;
}

double pfw_round_step(double least)
{
    double power = power_not_above(10, least);

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double tick_for(pfw_type type, double least)
{
    bool is_whole = !pfw_type_is_real(type) && type != PFW_TYPE_ANY;

    least = least >= 1 || (!is_whole && least > 1e-300) ? least : 1;
    if (type != PFW_TYPE_BYTES && type != PFW_TYPE_REAL_BYTES && type != PFW_TYPE_BANDWIDTH)
        return pfw_round_step(least);

    double power = power_not_above(2, least);

    return power < least ? 2 * power : power;
}

static int steps_to_reach(double distance, double tick)
{
    int steps = (int)(distance / tick);

    return steps + (steps * tick < distance);
}

pfw_scale pfw_scale_fit(pfw_type type, double least, double most)
{
    double below = PFW_MAX(-least, 0);
    double above = PFW_MAX(most, 0);
    double tick = tick_for(type, below / MOST_STEPS + above / MOST_STEPS);
    int steps_below = steps_to_reach(below, tick);

    return (pfw_scale){type, tick, -steps_below,
                       PFW_MAX(steps_below + steps_to_reach(above, tick), 1)};
}

pfw_human pfw_scale_label(pfw_type type, double value)
{
    return value == 0 ? (pfw_human){"0"} : pfw_human_quantity(type, value);
}
