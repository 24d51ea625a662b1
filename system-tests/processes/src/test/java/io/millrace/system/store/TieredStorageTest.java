package io.millrace.system.store;

import io.millrace.remote.store.DirectoryStore;
import io.millrace.remote.store.ObjectStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class TieredStorageTest extends StoreScenarios {
    @Override
    String url() {
        return "file://" + root();
    }

    @Override
    Map<String, String> accessSettings() {
        return Map.of();
    }

    @Override
    ObjectStore openStore() {
        return new DirectoryStore(root());
    }

    @Override
    void beginOutage() throws IOException {
        Files.move(root(), directory.resolve("unmounted"));
    }

    @Override
    void endOutage() throws IOException {
        Files.move(directory.resolve("unmounted"), root());
    }

    private Path root() {
        return directory.resolve("store");
    }
}
