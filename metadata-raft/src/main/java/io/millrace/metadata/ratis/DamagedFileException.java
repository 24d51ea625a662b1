package io.millrace.metadata.ratis;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A file in {@code __cluster_metadata} is corrupt in a way that no crash explains. */
final class DamagedFileException extends IOException {
    /** Must lose no change to the metadata, and no vote that another voter relies on. */
    interface Repair {
        void run() throws IOException;
    }

    private final String finding;
    private final transient Path file;
    private final transient @Nullable Repair repair;

    DamagedFileException(Path file, String reason, @Nullable Repair repair) {
        this.finding = file + " is damaged: " + reason;
        this.file = file;
        this.repair = repair;
    }

    @Override
    public String getMessage() {
        return finding + ". "
                + (repair != null
                        ? "Run kafka-storage.sh repair-metadata, which loses nothing"
                        : "If there are other voters, move __cluster_metadata away and run kafka-storage.sh format"
                                + " --ignore-formatted; on the only voter, restore its directories from a backup");
    }

    String finding() {
        return finding;
    }

    Path file() {
        return file;
    }

    @Nullable
    Repair repair() {
        return repair;
    }
}
