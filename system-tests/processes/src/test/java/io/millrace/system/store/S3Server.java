package io.millrace.system.store;

import static org.awaitility.Awaitility.await;

import io.millrace.remote.store.S3Access;
import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/** SeaweedFS on loopback, with one bucket. It needs {@code weed} on the PATH. */
final class S3Server implements AutoCloseable {
    static final String BUCKET = "logs";
    static final String KEY = "test-key";
    static final String SECRET = "test-secret";

    final int port = FreePorts.next();
    private final Process process;

    S3Server(Path directory) throws IOException {
        var command = new ArrayList<>(List.of(
                "weed",
                "server",
                "-dir=" + directory,
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=256",
                "-volume.max=100",
                "-s3",
                "-s3.port=" + port,
                "-s3.port.iceberg=0",
                "-s3.port.grpc=" + FreePorts.next()));
        for (String part : List.of("master", "volume", "filer")) {
            command.add("-" + part + ".port=" + FreePorts.next());
            command.add("-" + part + ".port.grpc=" + FreePorts.next());
        }
        var builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("weed.log").toFile());
        builder.environment().putAll(Map.of("AWS_ACCESS_KEY_ID", KEY, "AWS_SECRET_ACCESS_KEY", SECRET));
        process = builder.start();
        try (S3Client client = S3Client.builder()
                .endpointOverride(URI.create(endpointAt(port)))
                .forcePathStyle(true)
                .region(Region.US_EAST_1)
                .credentialsProvider(StaticCredentialsProvider.create(AwsBasicCredentials.create(KEY, SECRET)))
                .build()) {
            await().atMost(StockClients.TIMEOUT)
                    .ignoreExceptionsInstanceOf(SdkException.class)
                    .untilAsserted(() -> client.createBucket(request -> request.bucket(BUCKET)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    static S3Access accessAt(int port, String secret) {
        return new S3Access(endpointAt(port), "us-east-1", KEY, secret, false);
    }

    static String endpointAt(int port) {
        return "http://127.0.0.1:" + port;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
