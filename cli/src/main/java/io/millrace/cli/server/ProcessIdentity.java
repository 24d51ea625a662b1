package io.millrace.cli.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;

/** Distinguishes a process from any other that has had, or will have, the same pid. */
final class ProcessIdentity {
    private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

    // Fields of /proc/PID/stat, counted from the one after the command's name.
    private static final int STATE = 0;
    private static final int START_TICKS = 19;

    private ProcessIdentity() {}

    /** Empty if no such process runs. */
    static Optional<String> of(long pid) {
        if (Files.exists(BOOT_ID)) {
            return onLinux(pid);
        }
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().startInstant())
                .map(Instant::toString);
    }

    /** Uses the boot id and start ticks, since the JDK's start time shifts on Linux when the clock is set. */
    private static Optional<String> onLinux(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc", String.valueOf(pid), "stat"), ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            boolean isZombie = fields[STATE].equals("Z");
            return isZombie
                    ? Optional.empty()
                    : Optional.of(Files.readAllLines(BOOT_ID).get(0) + "/" + fields[START_TICKS]);
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
