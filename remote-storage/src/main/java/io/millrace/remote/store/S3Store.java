package io.millrace.remote.store;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Exception;

/**
 * Objects in an S3 bucket. No object exceeds the 5 GiB of one request, so there are no multipart uploads to abandon. The SDK
 * throws more than its own exceptions, for one after it is closed, and none of them may stop the broker.
 */
public final class S3Store implements ObjectStore {
    private static final int MAX_KEYS_PER_DELETE = 1000;
    private static final int RANGE_NOT_SATISFIABLE = 416;

    private final StoreUrl.Bucket bucket;
    private final String keyPrefix;
    private final S3Access access;
    private @Nullable S3Client client;

    public S3Store(StoreUrl.Bucket bucket, S3Access access) {
        this.bucket = bucket;
        this.keyPrefix = bucket.prefix().isEmpty() ? "" : bucket.prefix() + "/";
        this.access = access;
    }

    @Override
    public void put(String key, long sizeBytes, Content content) throws IOException {
        var source = new WatchedContent(content);
        try {
            client().putObject(
                            request -> request.bucket(bucket.name()).key(keyPrefix + key),
                            RequestBody.fromContentProvider(
                                    () -> new ChunkStream(source.open()), sizeBytes, "application/octet-stream"));
        } catch (RuntimeException e) {
            throw source.failureOr(failed("write", key, e));
        }
    }

    @Override
    public void read(String key, long position, ByteBuffer target) throws IOException {
        int start = target.position();
        String range = position + "-" + (position + target.remaining() - 1);
        try {
            client().getObject(
                            request -> request.bucket(bucket.name())
                                    .key(keyPrefix + key)
                                    .range("bytes=" + range)
                                    .overrideConfiguration(timeoutFor(target.remaining())),
                            (response, body) -> {
                                // The SDK calls this again after a reply that was cut.
                                target.position(start);
                                readBody(body, response.contentLength(), target);
                                return response;
                            });
        } catch (NoSuchKeyException e) {
            throw StoreException.missing(nameOf(key));
        } catch (RuntimeException e) {
            if (!(e instanceof S3Exception refusal && refusal.statusCode() == RANGE_NOT_SATISFIABLE)) {
                throw failed("read", key, e);
            }
        }
        if (target.hasRemaining()) {
            throw StoreException.damaged(nameOf(key), "it is too short");
        }
    }

    @Override
    public void list(String prefix, Consumer<ListedObject> visitor) throws IOException {
        try {
            client().listObjectsV2Paginator(request -> request.bucket(bucket.name())
                            .prefix(keyPrefix + prefix)
                            .overrideConfiguration(timeoutFor(0)))
                    .contents()
                    .forEach(object -> visitor.accept(
                            new ListedObject(object.key().substring(keyPrefix.length()), object.size())));
        } catch (RuntimeException e) {
            throw failed("list", prefix, e);
        }
    }

    @Override
    public void delete(List<String> keys) throws IOException {
        for (List<String> some : Lists.partition(keys, MAX_KEYS_PER_DELETE)) {
            List<ObjectIdentifier> objects = some.stream()
                    .map(key -> ObjectIdentifier.builder().key(keyPrefix + key).build())
                    .toList();
            DeleteObjectsResponse response;
            try {
                response = client().deleteObjects(request -> request.bucket(bucket.name())
                        .delete(delete -> delete.objects(objects).quiet(true))
                        .overrideConfiguration(timeoutFor(0)));
            } catch (RuntimeException e) {
                throw failed("delete", some.get(0), e);
            }
            for (var error : response.errors()) {
                if (!"NoSuchKey".equals(error.code())) {
                    throw new StoreException("Cannot delete s3://" + bucket.name() + "/" + error.key() + ": "
                            + error.code() + ", " + error.message());
                }
            }
        }
    }

    @Override
    public synchronized void close() {
        if (client != null) {
            client.close();
        }
    }

    /** Built on first use, so that loading the SDK does not delay a node's start. */
    private synchronized S3Client client() {
        if (client == null) {
            client = S3Clients.of(access);
        }
        return client;
    }

    private static void readBody(InputStream body, long sizeBytes, ByteBuffer target) {
        int start = target.position();
        try {
            var channel = Channels.newChannel(body);
            while (target.hasRemaining() && channel.read(target) >= 0) {
                // Reads until the target is full or the reply ends.
            }
            if (target.hasRemaining() && target.position() - start < sizeBytes) {
                throw new EOFException("the reply was cut short");
            }
        } catch (IOException e) {
            throw RetryableException.create("The reply cannot be read", e);
        }
    }

    private static AwsRequestOverrideConfiguration timeoutFor(long bytes) {
        return AwsRequestOverrideConfiguration.builder()
                .apiCallAttemptTimeout(S3Clients.attemptTimeout(bytes))
                .build();
    }

    private String nameOf(String key) {
        return bucket + "/" + key;
    }

    private StoreException failed(String action, String key, RuntimeException cause) {
        return new StoreException("Cannot " + action + " " + nameOf(key) + ": " + reasonFor(cause), cause);
    }

    private String reasonFor(RuntimeException cause) {
        if (cause instanceof S3Exception refusal) {
            String code = Objects.requireNonNullElse(refusal.awsErrorDetails().errorCode(), "");
            String hint = switch (code) {
                case "NoSuchBucket" -> "Create the bucket, or correct the URL";
                case "InvalidAccessKeyId", "SignatureDoesNotMatch" -> "Check the credentials";
                case "AccessDenied" -> "Check the credentials, and what they are allowed";
                case "AuthorizationHeaderMalformed", "PermanentRedirect" -> "Check remote.storage.s3.region";
                default -> Objects.requireNonNullElse(refusal.awsErrorDetails().errorMessage(), "It gives no reason");
            };
            return access + " answers " + (refusal.statusCode() + " " + code).strip() + ". " + hint;
        }
        Throwable root = Throwables.getRootCause(cause);
        return root instanceof IOException ? "no answer from " + access + " (" + root + ")" : cause.getMessage() + "";
    }
}
