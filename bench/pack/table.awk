# Each input row is a row of bench-pack-openmpi and one of bench-pack-mpich: shape, place,
# direction, and the nanoseconds of ckpt, MPI and the hand loop. A ratio compares times from one
# process.

function least(a, b) { return a < b ? a : b }

function duration(ns) {
    if (ns < 1e3) return sprintf("%.1f ns", ns)
    return ns < 1e6 ? sprintf("%.1f us", ns / 1e3) : sprintf("%.1f ms", ns / 1e6)
}

function verdict(what, ratio, target) {
    printf "%-48s %6.2fx   target %.1fx   %s\n", what, ratio, target, (ratio >= target ? "met" : "MISSED")
}

BEGIN {
    print "Best of several runs. A ratio is the other's time over ckpt's: above 1, ckpt is faster.\n"
    printf "%-24s %-9s %-7s %10s %9s %9s %10s\n", "", "", "", "ckpt", "Open MPI", "MPICH", "hand loop"
    lowest = lowest_struct = one_int = 1e9
}

{
    openmpi = $5 / $4
    mpich = $11 / $10
    ours = least($4, $10)
    hand = $6 > 0 ? sprintf("%.2fx", least($6, $12) / ours) : "-"
    printf "%-24s %-9s %-7s %10s %8.2fx %8.2fx %10s\n", $1, $2, $3, duration(ours), openmpi, mpich, hand
    faster = least(openmpi, mpich)
    if ($1 == "one int") {
        one_int = least(one_int, faster)
        next
    }
    cases++
    openmpi_logs += log(openmpi)
    mpich_logs += log(mpich)
    lowest = least(lowest, faster)
    if ($1 ~ /^struct/) lowest_struct = least(lowest_struct, faster)
}

END {
    print ""
    verdict("geometric mean against Open MPI", exp(openmpi_logs / cases), 2)
    verdict("geometric mean against MPICH", exp(mpich_logs / cases), 2)
    verdict("worst padded struct against the faster MPI", lowest_struct, 2)
    verdict("worst case against the faster MPI", lowest, 0.9)
    verdict("one int against the faster MPI", one_int, 1)
}
