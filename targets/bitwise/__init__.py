"""What Keccak and ChaCha20 share: logic and rotations, as each core spells them."""
