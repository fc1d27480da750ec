/* See exchange.f90. */
#include <iostream>
#include <numeric>

#include <ckpt.hpp>

/* In another order than the others have it. */
struct particle {
    double position[2];
    int8_t charge;
};

inline ckpt::type ckpt_describe(const particle *)
{
    return ckpt::struct_type<particle>(
        {{"position", &particle::position}, {"charge", &particle::charge}});
}

static std::vector<double> grid_at(int step)
{
    std::vector<double> grid(6);
    std::iota(grid.begin(), grid.end(), 10 * step);
    return grid;
}

int main()
{
    int step = 0;
    std::string author = "nobody";
    std::vector<double> grid(6);
    std::vector<particle> particles;
    const size_t shape[] = {2, 3};

    ckpt::job job("exchange");
    job.fixed("cells", 6);
    job.protect("step", step);
    job.protect("author", author);
    job.protect("grid", grid);
    ckpt::check(ckpt_shape(job.get(), "grid", 2, shape, CKPT_ORDER_C));
    job.protect("particles", particles);
    ckpt::check(ckpt_ignore(job.get(), "__python__"));
    if (job.resume() && (grid != grid_at(step) || particles.at(1).charge != step ||
                         particles[1].position[1] != -step))
        return 1;
    std::cout << author << ' ' << step << '\n';

    step++;
    author = "c++ 17.";
    grid = grid_at(step);
    particles.assign(2, {{0, -1.0 * step}, static_cast<int8_t>(step)});
    job.save(step);
    job.close();
}
