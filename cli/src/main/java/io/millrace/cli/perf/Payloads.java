package io.millrace.cli.perf;

import static io.millrace.cli.common.CommandFailure.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.Output;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.core.settings.files.TextInput;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Scanner;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what the records hold. */
final class Payloads {
    private static final int MAX_BYTES = 64 << 20;
    private static final int LETTERS = 26;

    @Option(
            names = {"--record-size", "--message-size"},
            paramLabel = "BYTES",
            description = "Each value is this many random capital letters.")
    private @Nullable Integer size;

    @Option(
            names = "--payload-file",
            paramLabel = "FILE",
            description = "Or one of this UTF-8 file's lines, at random.")
    private @Nullable Path file;

    @Option(names = "--payload-delimiter", paramLabel = "REGEX", description = "What splits the file instead of lines.")
    private String delimiter = "\\n";

    @Option(names = "--payload-monotonic", description = "Or the record's number, from 0.")
    private boolean isMonotonic;

    @Option(
            names = "--key-distribution",
            paramLabel = "KIND",
            description = "none (the default), range for keys in turn, or random.")
    private String keyDistribution = "none";

    @Option(names = "--record-key-range", paramLabel = "N", description = "Keys are the numbers below this, as text.")
    private @Nullable Integer keyRange;

    @Option(names = "--random-seed", paramLabel = "SEED", description = "For random keys and values. Default: 0.")
    private long seed;

    /** Validates the options, and returns a function from a record's number to the record. */
    LongFunction<ProducerRecord<byte[], byte[]>> recordsFor(String topic) {
        var random = new SplittableRandom(seed);
        LongFunction<byte[]> values = values(random);
        if (keyDistribution.equalsIgnoreCase("none")) {
            require(keyRange == null, "--record-key-range needs --key-distribution range or random");
            return number -> ProducerRecord.of(topic, values.apply(number));
        }
        LongFunction<byte[]> keys = keys(random);
        return number -> {
            byte[] value = values.apply(number);
            return ProducerRecord.of(topic, keys.apply(number), value);
        };
    }

    private LongFunction<byte[]> keys(SplittableRandom random) {
        require(
                keyDistribution.matches("(?i)range|random"),
                "--key-distribution must be none, range or random, not '" + keyDistribution + "'");
        int range = keyRange == null ? 0 : keyRange;
        require(range > 0, "--key-distribution " + keyDistribution + " needs a --record-key-range above 0");
        return keyDistribution.equalsIgnoreCase("range")
                ? number -> digits(number % range)
                : number -> digits(random.nextInt(range));
    }

    private LongFunction<byte[]> values(SplittableRandom random) {
        require(
                Flags.countGiven(size != null, file != null, isMonotonic) == 1,
                "Choose exactly one of --record-size, --payload-file and --payload-monotonic");
        if (file != null) {
            List<byte[]> choices = payloadsIn(file);
            Output.println("Reading payloads from: " + file.toAbsolutePath());
            Output.println("Number of records read: " + choices.size());
            return number -> choices.get(random.nextInt(choices.size()));
        }
        if (size == null) {
            return Payloads::digits;
        }
        int length = size;
        require(length > 0 && length <= MAX_BYTES, "--record-size must be from 1 to " + MAX_BYTES + ", not " + length);
        return number -> letters(length, random);
    }

    List<byte[]> payloadsIn(Path source) {
        List<byte[]> payloads;
        try (var pieces = new Scanner(textOf(source))) {
            payloads = pieces.useDelimiter(delimiter.equals("\\n") ? "\r\n|[\r\n]" : delimiter)
                    .tokens()
                    .map(piece -> piece.getBytes(UTF_8))
                    .toList();
        } catch (PatternSyntaxException e) {
            throw new CommandFailure("--payload-delimiter is not a regular expression: " + e.getDescription());
        }
        require(!payloads.isEmpty(), "The payload file " + source + " is empty");

        return payloads;
    }

    private static String textOf(Path source) {
        try (InputStream input = Files.newInputStream(source)) {
            TextInput text = TextInput.of(input);
            byte[] bytes = text.bytes().readNBytes(MAX_BYTES + 1);
            require(bytes.length <= MAX_BYTES, "The payload file " + source + " has more than " + MAX_BYTES + " bytes");
            return text.charset().newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (NoSuchFileException e) {
            throw new CommandFailure("The payload file " + source + " does not exist");
        } catch (CharacterCodingException e) {
            throw new CommandFailure("The payload file " + source + " is not UTF-8; save it as that");
        } catch (IOException e) {
            throw new CommandFailure("Cannot read the payload file " + source + ": " + e);
        }
    }

    private static byte[] letters(int length, SplittableRandom random) {
        var letters = new byte[length];
        for (int i = 0; i < length; i++) {
            letters[i] = (byte) ('A' + random.nextInt(LETTERS));
        }
        return letters;
    }

    private static byte[] digits(long number) {
        return Long.toString(number).getBytes(UTF_8);
    }
}
