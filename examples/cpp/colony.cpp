/* Cells wander, divide and die. Kill it whenever you like; the same command resumes it.
 *
 *     colony [STEPS]
 */
#include <fstream>
#include <iostream>
#include <random>

#include <ckpt.hpp>

struct cell {
    int32_t generation;
    std::array<double, 2> position;
};

inline ckpt::type ckpt_describe(const cell *)
{
    return ckpt::struct_type<cell>(
        {{"generation", &cell::generation}, {"position", &cell::position}});
}

static std::vector<cell> live_one_step(const std::vector<cell> &cells, std::mt19937_64 &engine)
{
    const size_t room = 1000;
    std::uniform_real_distribution<double> drift(-1, 1);
    std::vector<cell> next;
    for (cell each : cells) {
        for (double &coordinate : each.position)
            coordinate += drift(engine);
        const size_t fate = engine() % (10 * room);
        if (fate >= cells.size() - 1)
            next.push_back(each);
        if (fate >= 9 * room)
            next.push_back({each.generation + 1, each.position});
    }
    return next;
}

static void run(int64_t last, uint64_t seed)
{
    std::vector<cell> cells(1);
    std::mt19937_64 engine(seed);
    int64_t step = 0;

    ckpt::job job("colony");
    job.fixed("seed", seed);
    job.protect("step", step);
    job.protect("cells", cells);
    job.protect_streamed("engine", engine);
    job.resume();
    std::cout << "colony: from step " << step << std::endl;

    while (step < last) {
        cells = live_one_step(cells, engine);
        if (!job.step(++step))
            return;
    }

    std::ofstream results;
    results.exceptions(std::ios::failbit | std::ios::badbit);
    results.open("colony.out");
    for (const cell &each : cells)
        results << each.generation << std::hexfloat << ' ' << each.position[0] << ' '
                << each.position[1] << '\n';
    results.close();
    job.finish();
}

int main(int argc, char **argv)
{
    try {
        run(argc > 1 ? std::stoll(argv[1]) : 1000000, 1);
        return 0;
    } catch (const std::exception &failure) {
        std::cerr << "colony: " << failure.what() << '\n';
        return 1;
    }
}
