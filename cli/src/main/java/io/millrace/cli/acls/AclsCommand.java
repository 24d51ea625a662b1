package io.millrace.cli.acls;

import static io.millrace.cli.common.CommandFailure.require;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclSelector;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-acls.sh. */
@Command(name = "acls", description = "Lists, adds and removes ACLs.")
public final class AclsCommand implements Runnable {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--list", description = "Show the ACLs of the resources. Default: of all.")
    private boolean list;

    @Option(names = "--add", description = "Add ACLs to the resources.")
    private boolean add;

    @Option(
            names = "--remove",
            description = "Remove these ACLs from the resources; all of theirs if no principal is named.")
    private boolean remove;

    @Mixin
    private AclResourceOptions resources = new AclResourceOptions();

    @Mixin
    private AclEntryOptions entryOptions = new AclEntryOptions();

    @Option(names = "--principal", paramLabel = "User:NAME", description = "With --list: only this one's.")
    private List<String> listedPrincipals = new ArrayList<>();

    @Option(names = "--force", description = "Remove without asking.")
    private boolean force;

    @Mixin
    private JsonOption json = new JsonOption();

    private final BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in, UTF_8));

    @Override
    public void run() {
        require(Flags.countGiven(list, add, remove) == 1, "Choose exactly one of --list, --add and --remove");
        require(list || (listedPrincipals.isEmpty() && !json.isChosen()), "--principal and --json need --list");
        require(
                !list || entryOptions.isEmpty(),
                "--list takes resources and --principal; the other flags are for --add and --remove");
        require(!add || resources.isSpecific(), "--add needs a --resource-pattern-type of literal or prefixed");
        require(!add || entryOptions.namesPrincipals(), "--add needs --allow-principal or --deny-principal");
        listedPrincipals.forEach(AclEntryOptions::principal);
        Map<AclSelector, List<AclEntry>> wanted = list ? Map.of() : entryOptions.aclsFor(resources.selectors());
        try (Admin admin = cluster.admin()) {
            if (list) {
                list(admin);
            } else if (add) {
                add(admin, wanted);
            } else {
                remove(admin, wanted);
            }
        }
    }

    private void list(Admin admin) {
        List<AclSelector> chosen =
                resources.selectors().isEmpty() ? List.of(AclSelector.getDefaultInstance()) : resources.selectors();
        List<AclEntry> found = chosen.stream()
                .flatMap(selector -> admin.security().acls(selector).join().stream())
                .distinct()
                .toList();
        List<String> principals = listedPrincipals.stream()
                .map(AclEntryOptions::principal)
                .distinct()
                .toList();
        if (json.isChosen()) {
            json.print(found.stream()
                    .filter(acl -> principals.isEmpty() || principals.contains(acl.getPrincipal()))
                    .map(AclText.Row::of)
                    .toList());
        } else if (principals.isEmpty()) {
            Output.write(AclText.current(found));
        } else {
            for (String principal : principals) {
                Output.println("ACLs for principal `" + principal + "`");
                Output.write(AclText.current(found.stream()
                        .filter(acl -> acl.getPrincipal().equals(principal))
                        .toList()));
            }
        }
    }

    /** Creates all ACLs in one request, so that none is added if one is invalid. */
    private static void add(Admin admin, Map<AclSelector, List<AclEntry>> wanted) {
        var report = new StringBuilder();
        var fresh = new ArrayList<AclEntry>();
        wanted.forEach((resource, acls) -> {
            List<AclEntry> existing = admin.security().acls(resource).join();
            acls.stream().filter(existing::contains).map(AclText::existing).forEach(report::append);
            List<AclEntry> missing =
                    acls.stream().filter(acl -> !existing.contains(acl)).toList();
            report.append(missing.isEmpty() ? "" : AclText.adding(resource, missing));
            fresh.addAll(missing);
        });
        CommandErrors.awaitChange(admin.security().createAcls(fresh));
        Output.write(report.toString());
    }

    private void remove(Admin admin, Map<AclSelector, List<AclEntry>> wanted) {
        var selectors = new ArrayList<AclSelector>();
        wanted.forEach((resource, acls) -> {
            if (!force && !confirms(AclText.question(resource, acls))) {
                return;
            }
            if (acls.isEmpty()) {
                selectors.add(resource);
            }
            acls.forEach(acl -> selectors.add(resource.toBuilder()
                    .setPrincipal(acl.getPrincipal())
                    .setHost(acl.getHost())
                    .setOperation(acl.getOperation())
                    .setPermission(acl.getPermission())
                    .build()));
        });
        if (!selectors.isEmpty()
                && CommandErrors.awaitChange(admin.security().deleteAcls(selectors))
                        .isEmpty()) {
            // Kafka's tool succeeds silently, which lets a user believe that a permission was revoked.
            CommandErrors.report("No ACL matched, so none was removed. See --list.");
        }
    }

    private boolean confirms(String question) {
        Output.println(question);
        Output.flush();
        try {
            String answer = stdin.readLine();
            require(answer != null, "Nobody answered, so nothing was removed; --force removes without asking");
            return "y".equalsIgnoreCase(requireNonNull(answer).strip());
        } catch (IOException e) {
            throw new CommandFailure("Cannot read the answer: " + e.getMessage());
        }
    }
}
