"""Headers that plug kernels into mlkem-native and mldsa-native."""
