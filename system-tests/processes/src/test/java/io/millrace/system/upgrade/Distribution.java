package io.millrace.system.upgrade;

import io.millrace.system.scripts.Scripts;
import java.io.IOException;
import java.nio.file.Path;

/** One release's scripts and jars. */
record Distribution(String name, Path home) {
    static Distribution current() {
        return new Distribution("new", Scripts.BIN.getParent());
    }

    static Distribution previous() throws IOException, InterruptedException {
        return new Distribution("old", PreviousRelease.distribution());
    }

    Path bin() {
        return home.resolve("bin");
    }

    String script(String file) {
        return bin().resolve(file).toString();
    }

    @Override
    public String toString() {
        return name;
    }
}
