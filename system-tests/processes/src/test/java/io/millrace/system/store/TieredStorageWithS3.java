package io.millrace.system.store;

import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.S3Store;
import io.millrace.remote.store.StoreUrl;
import io.millrace.system.store.FailingS3Proxy.Fault;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class TieredStorageWithS3 extends StoreScenarios {
    private static S3Server server;
    private static FailingS3Proxy proxy;
    private final StoreUrl.Bucket bucket =
            new StoreUrl.Bucket(S3Server.BUCKET, UUID.randomUUID().toString());

    @BeforeAll
    static void startServer(@TempDir Path own) throws IOException {
        server = new S3Server(own);
        proxy = new FailingS3Proxy(server.port);
    }

    @AfterAll
    static void stopServer() throws IOException {
        proxy.close();
        server.close();
    }

    @Override
    String url() {
        return bucket.toString();
    }

    @Override
    Map<String, String> accessSettings() {
        return Map.of(
                "remote.storage.s3.endpoint",
                S3Server.endpointAt(proxy.port()),
                "remote.storage.s3.region",
                "us-east-1",
                "remote.storage.s3.access.key.id",
                S3Server.KEY,
                "remote.storage.s3.secret.access.key",
                S3Server.SECRET);
    }

    @Override
    ObjectStore openStore() {
        return new S3Store(bucket, S3Server.accessAt(server.port, S3Server.SECRET));
    }

    @Override
    void beginOutage() throws IOException {
        proxy.inject(Fault.SLOW_DOWN, Integer.MAX_VALUE);
    }

    @Override
    void endOutage() throws IOException {
        proxy.inject(Fault.NONE, 0);
    }
}
