package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER_CONFIGS;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.millrace.core.BrokerCore;
import io.millrace.core.ConfigAdmin.Alteration;
import io.millrace.core.security.Rights;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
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
            BrokerCore core,
            Rights rights,
            List<T> items,
            Function<T, Outcome<Alteration>> translate,
            BiFunction<T, Outcome<?>, R> toResult) {
        Map<ConfigResource, Long> mentions = items.stream()
                .map(translate)
                .filter(Outcome::isOk)
                .map(alteration -> alteration.value().resource())
                .collect(groupingBy(identity(), counting()));
        return Futures.map(items, item -> {
            Outcome<Alteration> wanted = translate
                    .apply(item)
                    .flatMap(alteration -> mentions.getOrDefault(alteration.resource(), 0L) > 1
                            ? Outcome.refused(
                                    ErrorCode.INVALID_REQUEST, "The request names this resource more than once.")
                            : rights.onConfigs(ALTER_CONFIGS, alteration.resource())
                                    .and(Outcome.ok(alteration)));
            return wanted.then(() -> core.configs().alter(wanted.value(), Handler.DEFAULT_TIMEOUT_MS))
                    .thenApply(done -> toResult.apply(item, done));
        });
    }
}
