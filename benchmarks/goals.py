"""Our speed goals, as the most that our cycles may be of the best peer's."""

# By target and preset: the forward transform, and a whole product.
KERNELS = {
    ("cortex-m4f", "newhope512"): (0.45, 0.52),
    ("cortex-m4f", "newhope1024"): (0.46, 0.52),
    ("cortex-m4f", "mlkem"): (0.93, 0.93),
    ("cortex-m4f", "mldsa"): (0.87, 0.89),
    ("cortex-m4f", "compact512"): (0.66, 0.72),
    ("cortex-m4f", "compact768"): (0.68, 0.72),
    ("cortex-m4f", "compact1024"): (0.66, 0.75),
    ("cortex-m0", "newhope512"): (0.31, 0.33),
    ("cortex-m0", "newhope1024"): (0.48, 0.52),
    ("cortex-m0", "mlkem"): (0.38, 0.35),
    ("cortex-m0", "mldsa"): (0.24, 0.25),
    ("cortex-m3", "newhope1024"): (0.29, 0.30),
    ("cortex-m3", "mlkem"): (0.95, 0.95),
    ("cortex-m3", "mldsa"): (0.72, 0.75),
    ("rv32im", "newhope512"): (0.24, 0.25),
    ("rv32im", "newhope1024"): (0.23, 0.24),
    ("rv32im", "mlkem"): (0.84, 0.85),
    ("rv32im", "mldsa"): (0.97, 0.97),
    ("mips64", "newhope512"): (0.31, 0.31),
    ("mips64", "newhope1024"): (0.30, 0.31),
    ("mips64", "mlkem"): (0.40, 0.36),
    ("mips64", "mldsa"): (0.34, 0.36),
}

WITHOUT_FPU = 1.12  # cortex-m4 over cortex-m4f

# By scheme and target: our three operations over the published ones, and bytes of stack under
# --optimize stack.
SCHEMES = {
    ("newhope512cca", "cortex-m4f"): (0.72, 2880),
    ("newhope1024cca", "cortex-m4f"): (0.72, 4920),
    ("compact512", "cortex-m4f"): (0.78, 2984),
    ("compact768", "cortex-m4f"): (0.78, 3936),
    ("compact1024", "cortex-m4f"): (0.78, 5024),
    ("mlkem768", "cortex-m4f"): (0.95, 2860),
    ("newhope2016", "cortex-m4f"): (0.65, 3584),
    ("newhope2016", "cortex-m0"): (0.78, 3584),
}
