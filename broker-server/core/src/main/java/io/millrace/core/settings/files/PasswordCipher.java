package io.millrace.core.settings.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.common.DurableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Encrypts the passwords among one broker's dynamic configs with AES-256-GCM. Only that broker uses them, so the key
 * never leaves it: each of its log directories has a copy. Thread-safe. The first use reads files.
 */
public final class PasswordCipher {
    private static final Logger LOG = LoggerFactory.getLogger(PasswordCipher.class);

    private static final String KEY_FILE = "dynamic-config.key";

    /** Base64 of the nonce, the ciphertext and the tag follows. */
    private static final String PREFIX = "encrypted:1:";

    private static final int KEY_BYTES = 32;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BITS = 128;

    private final List<Path> logDirs;

    /** More than one only if a key was made while the directories with the first were offline. */
    private final List<SecretKeySpec> keys = new ArrayList<>();

    private boolean hasReadKeys;
    private boolean hasLoggedLoss;

    public PasswordCipher(List<Path> logDirs) {
        this.logDirs = logDirs;
    }

    public static boolean isEncrypted(String stored) {
        return stored.startsWith(PREFIX);
    }

    /** Makes the key if there is none, and throws {@link IOException} if no log directory can keep it. */
    public synchronized String encrypt(String name, String password) throws IOException {
        readKeys();
        if (keys.isEmpty()) {
            byte[] key = random(KEY_BYTES);
            if (!storeWhereMissing(key)) {
                throw new IOException(KEY_FILE + " cannot be written to any log directory");
            }
            keys.add(new SecretKeySpec(key, "AES"));
        }
        byte[] nonce = random(NONCE_BYTES);
        try {
            byte[] ciphertext =
                    cipher(Cipher.ENCRYPT_MODE, keys.get(0), nonce, name).doFinal(password.getBytes(UTF_8));
            return PREFIX
                    + Base64.getEncoder()
                            .encodeToString(ByteBuffer.allocate(NONCE_BYTES + ciphertext.length)
                                    .put(nonce)
                                    .put(ciphertext)
                                    .array());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has AES-GCM", e);
        }
    }

    /** A value that was stored in clear is returned as it is. Null if the key is lost. */
    public synchronized @Nullable String decrypt(String name, String stored) {
        if (!isEncrypted(stored)) {
            return stored;
        }
        readKeys();
        for (SecretKeySpec key : keys) {
            try {
                byte[] bytes = Base64.getDecoder().decode(stored.substring(PREFIX.length()));
                return new String(
                        cipher(Cipher.DECRYPT_MODE, key, bytes, name)
                                .doFinal(bytes, NONCE_BYTES, bytes.length - NONCE_BYTES),
                        UTF_8);
            } catch (GeneralSecurityException | IllegalArgumentException e) {
                LOG.debug("One of this broker's keys does not decrypt {}", name);
            }
        }
        if (!hasLoggedLoss) {
            hasLoggedLoss = true;
            LOG.error(
                    "{} cannot be decrypted, since {} is gone from the log directories. The listener keeps the stores"
                            + " of the node's file until its passwords are set again",
                    name,
                    KEY_FILE);
        }
        return null;
    }

    /** The config's name is authenticated, so that a value cannot be moved to another config. */
    private static Cipher cipher(int mode, SecretKeySpec key, byte[] startsWithNonce, String name)
            throws GeneralSecurityException {
        var cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, startsWithNonce, 0, NONCE_BYTES));
        cipher.updateAAD(name.getBytes(UTF_8));
        return cipher;
    }

    /** Also copies the key to a directory that is new, so that disks can be replaced one after another. */
    private void readKeys() {
        if (hasReadKeys) {
            return;
        }
        hasReadKeys = true;
        for (Path directory : logDirs) {
            byte[] key = keyIn(directory);
            if (key != null) {
                keys.add(new SecretKeySpec(key, "AES"));
            }
        }
        if (!keys.isEmpty()) {
            storeWhereMissing(keys.get(0).getEncoded());
        }
    }

    private static byte @Nullable [] keyIn(Path directory) {
        try {
            byte[] key = Files.readAllBytes(directory.resolve(KEY_FILE));
            return key.length == KEY_BYTES ? key : null;
        } catch (IOException absentOrOffline) {
            return null;
        }
    }

    /** Whether a directory took the key. A file that is there stays, even if it cannot be read at present. */
    private boolean storeWhereMissing(byte[] key) {
        boolean isStored = false;
        for (Path directory : logDirs) {
            Path file = directory.resolve(KEY_FILE);
            try {
                if (Files.notExists(file)) {
                    // Only its owner can read a temporary file.
                    Path scratch = Files.write(Files.createTempFile(directory, KEY_FILE, ".tmp"), key);
                    DurableFiles.sync(scratch);
                    Files.move(scratch, file, StandardCopyOption.ATOMIC_MOVE);
                    DurableFiles.sync(directory);
                    isStored = true;
                }
            } catch (IOException e) {
                LOG.warn("Cannot write {}: {}", file, e.toString());
            }
        }
        return isStored;
    }

    private static byte[] random(int length) {
        var bytes = new byte[length];
        new SecureRandom().nextBytes(bytes);
        return bytes;
    }
}
