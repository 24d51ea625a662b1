package io.millrace.cli.server;

import picocli.CommandLine.Command;

/** Groups {@code server start} and {@code server stop}. */
@Command(
        name = "server",
        description = "Starts and stops nodes.",
        subcommands = {StartCommand.class, StopCommand.class})
public final class ServerCommand {}
