package io.millrace.system.fuzz;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** The fuzzer's targets. Each takes any bytes, and throws only if the product misbehaves. */
enum FuzzTarget {
    REQUESTS(RequestTarget.class),
    BATCHES(BatchTarget.class),
    RECOVERY(RecoveryTarget.class);

    final Class<?> type;

    FuzzTarget(Class<?> type) {
        this.type = type;
    }

    /** Well-formed inputs, for the fuzzer to start from. */
    List<byte[]> seeds() {
        return switch (this) {
            case REQUESTS -> RequestTarget.seeds();
            case BATCHES -> BatchTarget.seeds();
            case RECOVERY -> RecoveryTarget.seeds();
        };
    }

    void accept(byte[] input) throws IOException {
        switch (this) {
            case REQUESTS -> RequestTarget.fuzzerTestOneInput(input);
            case BATCHES -> BatchTarget.fuzzerTestOneInput(input);
            case RECOVERY -> RecoveryTarget.fuzzerTestOneInput(input);
        }
    }

    /** The directory of inputs that have made this target throw. */
    Path findings() {
        return Path.of("src/test/resources/fuzz", name().toLowerCase(Locale.ROOT));
    }
}
