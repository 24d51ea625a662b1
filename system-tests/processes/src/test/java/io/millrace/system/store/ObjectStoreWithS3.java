package io.millrace.system.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.S3Store;
import io.millrace.remote.store.StoreUrl;
import io.millrace.system.store.FailingS3Proxy.Fault;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ObjectStoreWithS3 extends ObjectStoreContract {
    private static S3Server server;
    private FailingS3Proxy proxy;

    @BeforeAll
    static void startServer(@TempDir Path directory) throws IOException {
        server = new S3Server(directory);
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    @Override
    ObjectStore newStore() throws IOException {
        proxy = new FailingS3Proxy(server.port);
        return storeAt(proxy.port(), S3Server.BUCKET, S3Server.SECRET);
    }

    @AfterEach
    void closeProxy() throws IOException {
        proxy.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"SLOW_DOWN", "LOST_REPLY", "CUT_REPLY"})
    void oneFailedAttemptIsRepeated(Fault fault) throws IOException {
        proxy.inject(fault, 1);
        store.put("a/b", BYTES);
        assertThat(proxy.faultsLeft()).isZero();

        proxy.inject(fault, 1);
        assertThat(read("a/b", 0, BYTES.length)).isEqualTo(BYTES);
        assertThat(proxy.faultsLeft()).isZero();
    }

    @Test
    void repliesThatAreAlwaysCutAreNotTakenForDamage() throws IOException {
        store.put("a/b", BYTES);
        proxy.inject(Fault.CUT_REPLY, 100);

        assertThatThrownBy(() -> read("a/b", 0, BYTES.length))
                .hasMessageContaining("Cannot read")
                .hasMessageNotContaining("damaged");
    }

    @Test
    void eachMistakeIsNamed() throws IOException {
        proxy.inject(Fault.SLOW_DOWN, 100);
        assertThatThrownBy(() -> store.list("a/")).hasMessageContaining("503 SlowDown");
        expectRefusal(storeAt(server.port, S3Server.BUCKET, "wrong"), "Check the credentials");
        expectRefusal(storeAt(server.port, "absent", S3Server.SECRET), "Create the bucket");
        expectRefusal(storeAt(FreePorts.next(), S3Server.BUCKET, S3Server.SECRET), "no answer from");
    }

    private static void expectRefusal(ObjectStore wrong, String cause) {
        try (wrong) {
            assertThatThrownBy(() -> wrong.list("a/")).hasMessageContaining(cause);
        }
    }

    private static ObjectStore storeAt(int port, String bucket, String secret) {
        return new S3Store(new StoreUrl.Bucket(bucket, UUID.randomUUID().toString()), S3Server.accessAt(port, secret));
    }
}
