package io.millrace.cli.common;

import static picocli.CommandLine.ScopeType.INHERIT;

import picocli.CommandLine.Option;

/** How most tools reach a cluster: those in which --broker-list has no meaning of its own. */
public final class ClusterOptions extends BootstrapOptions {
    @Option(names = "--broker-list", hidden = true, scope = INHERIT)
    void brokerList(String servers) {
        useServers(servers);
    }
}
