package io.millrace.remote.store;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongFunction;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.Header;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpMethod;

/**
 * Aborts a PUT that takes too long. The SDK's own time-out also interrupts the thread, which would close the segment file
 * that an upload is reading.
 *
 * @param timeoutFor gets the size of the request's body
 */
record PutTimeouts(SdkHttpClient http, LongFunction<Duration> timeoutFor) implements SdkHttpClient {
    @Override
    public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
        ExecutableHttpRequest prepared = http.prepareRequest(request);
        if (request.httpRequest().method() != SdkHttpMethod.PUT) {
            return prepared;
        }
        Duration timeout = timeoutFor.apply(Long.parseLong(
                request.httpRequest().firstMatchingHeader(Header.CONTENT_LENGTH).orElse("0")));
        return new ExecutableHttpRequest() {
            @Override
            public HttpExecuteResponse call() throws IOException {
                var isLate = new CompletableFuture<Boolean>();
                isLate.completeOnTimeout(true, timeout.toMillis(), TimeUnit.MILLISECONDS)
                        .thenAcceptAsync(late -> {
                            if (late) {
                                prepared.abort();
                            }
                        });
                try {
                    return prepared.call();
                } finally {
                    isLate.complete(false);
                }
            }

            @Override
            public void abort() {
                prepared.abort();
            }
        };
    }

    @Override
    public void close() {
        http.close();
    }
}
