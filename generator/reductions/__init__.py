"""Ways to multiply by a known twiddle modulo q: one strategy for each reduction."""
