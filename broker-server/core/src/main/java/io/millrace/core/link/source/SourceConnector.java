package io.millrace.core.link.source;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.SourceAccess;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;

/** Opens clients of other clusters. Thread-safe. */
public interface SourceConnector {
    /** Checks the config and the files that it names, without calling the source. */
    CompletableFuture<Outcome<Done>> check(SourceAccess access);

    /** Call it on a shard. It connects only when it is used. */
    SourceClient open(SourceAccess access, Loop loop);
}
