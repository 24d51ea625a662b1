package io.millrace.node.diagnostics;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.metadata.proto.NodeDiagnostics.Part;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One file of a node's diagnostics, which takes whole lines until it is full. */
final class BoundedText {
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\t]]");

    private final ByteString.Output bytes = ByteString.newOutput();
    private final int maxBytes;
    private @Nullable String omission;

    BoundedText(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** A control character in a name becomes U+FFFD, so that the name cannot pass for another line. */
    void add(String line) {
        if (omission != null) {
            return;
        }
        byte[] encoded = (CONTROL.matcher(line).replaceAll("\uFFFD") + "\n").getBytes(UTF_8);
        if (bytes.size() + encoded.length > maxBytes) {
            omit("Cut short at " + maxBytes + " bytes");
        } else {
            bytes.write(encoded, 0, encoded.length);
        }
    }

    /** Ends the file here, and says why. */
    void omit(String reason) {
        omission = reason;
    }

    Part toPart(String name) {
        var part = Part.newBuilder().setName(name).setContent(bytes.toByteString());
        return (omission == null ? part : part.setOmission(omission)).build();
    }
}
