package io.millrace.cli.common;

import static picocli.CommandLine.ScopeType.INHERIT;

import picocli.CommandLine.Option;

/** The connection options of most tools: those in which --broker-list is an alias of --bootstrap-server. */
public final class ClusterOptions extends BootstrapOptions {
    @Option(names = "--broker-list", hidden = true, scope = INHERIT)
    void brokerList(String servers) {
        useServers(servers);
    }
}
