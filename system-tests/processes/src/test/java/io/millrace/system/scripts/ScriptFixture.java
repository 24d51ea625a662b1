package io.millrace.system.scripts;

import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test the distribution's scripts, in a directory of its own, and ends their processes afterwards. */
public abstract class ScriptFixture {
    @TempDir
    protected Path directory;

    @AutoClose
    protected Scripts scripts;

    @BeforeEach
    protected final void createScripts() {
        scripts = new Scripts(directory);
    }
}
