package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER_CONFIGS;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ConfigAdmin.Alteration;
import io.millrace.core.security.Permissions;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.metadata.image.ConfigResource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Runs a request that alters the configs of many resources, each of which succeeds or fails alone. */
final class ConfigChanges {

    private ConfigChanges() {}

    /** A resource that is named more than once is left alone. */
    static <T, R> CompletableFuture<List<R>> run(
            BrokerServer core,
            Permissions permissions,
            List<T> items,
            Function<T, Outcome<Alteration>> translate,
            BiFunction<T, Outcome<?>, R> toResult) {
        Map<ConfigResource, Long> mentions = items.stream()
                .map(translate)
                .filter(Outcome::isOk)
                .map(alteration -> alteration.value().resource())
                .collect(groupingBy(identity(), counting()));
        return HandlerFutures.map(items, item -> {
            Outcome<Alteration> wanted = translate
                    .apply(item)
                    .flatMap(alteration -> mentions.getOrDefault(alteration.resource(), 0L) > 1
                            ? Outcome.refused(
                                    ErrorCode.INVALID_REQUEST, "The request names this resource more than once.")
                            : permissions
                                    .onConfigs(ALTER_CONFIGS, alteration.resource())
                                    .and(Outcome.ok(alteration)));
            return wanted.then(() -> core.configs().alter(wanted.value(), ApiHandler.DEFAULT_TIMEOUT_MS))
                    .thenApply(done -> toResult.apply(item, done));
        });
    }
}
