package io.millrace.remote.store;

import java.net.URI;
import java.time.Duration;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProviderChain;
import software.amazon.awssdk.auth.credentials.ContainerCredentialsProvider;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.auth.credentials.InstanceProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.auth.credentials.SystemPropertyCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.AwsProfileRegionProvider;
import software.amazon.awssdk.regions.providers.AwsRegionProviderChain;
import software.amazon.awssdk.regions.providers.SystemSettingsRegionProvider;
import software.amazon.awssdk.services.s3.LegacyMd5Plugin;
import software.amazon.awssdk.services.s3.S3Client;

/** Builds the AWS SDK's client. Unlike the SDK's defaults, it asks no metadata service unless it is told to. */
final class S3Clients {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(20);
    private static final long ATTEMPT_TIMEOUT_MS = 30_000;
    private static final int SLOWEST_BYTES_PER_MS = 500;

    private S3Clients() {}

    /** A socket has no time-out for writes, nor for a reply that trickles. So an attempt has one that grows with its size. */
    static Duration attemptTimeout(long bytes) {
        return Duration.ofMillis(ATTEMPT_TIMEOUT_MS + bytes / SLOWEST_BYTES_PER_MS);
    }

    static S3Client of(S3Access access) {
        var builder = S3Client.builder()
                .httpClient(new PutTimeouts(
                        UrlConnectionHttpClient.builder()
                                .connectionTimeout(CONNECT_TIMEOUT)
                                .socketTimeout(SILENCE_TIMEOUT)
                                .build(),
                        S3Clients::attemptTimeout))
                .defaultsMode(DefaultsMode.STANDARD)
                .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.standardRetryStrategy()))
                .credentialsProvider(credentials(access))
                .region(region(access))
                // Several stores refuse the SDK's checksum trailers, and require an MD5 on a bulk delete.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .addPlugin(LegacyMd5Plugin.create())
                .serviceConfiguration(s3 -> s3.chunkedEncodingEnabled(false));
        if (!access.endpoint().isEmpty()) {
            builder.endpointOverride(URI.create(access.endpoint())).forcePathStyle(true);
        }
        return builder.build();
    }

    private static AwsCredentialsProvider credentials(S3Access access) {
        if (!access.accessKeyId().isEmpty()) {
            return StaticCredentialsProvider.create(
                    AwsBasicCredentials.create(access.accessKeyId(), access.secretAccessKey()));
        }
        var chain = AwsCredentialsProviderChain.builder()
                .addCredentialsProvider(SystemPropertyCredentialsProvider.create())
                .addCredentialsProvider(EnvironmentVariableCredentialsProvider.create())
                .addCredentialsProvider(ProfileCredentialsProvider.create());
        if (access.usesInstanceRole()) {
            chain.addCredentialsProvider(ContainerCredentialsProvider.create())
                    .addCredentialsProvider(InstanceProfileCredentialsProvider.create());
        }
        return chain.build();
    }

    private static Region region(S3Access access) {
        return access.region().isEmpty()
                ? new AwsRegionProviderChain(
                                new SystemSettingsRegionProvider(),
                                new AwsProfileRegionProvider(),
                                () -> Region.US_EAST_1)
                        .getRegion()
                : Region.of(access.region());
    }
}
