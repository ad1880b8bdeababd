package docbarge;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.ProtectionDomain;
import java.util.Set;

/**
 * A Java agent that keeps the shuffle and a MapReduce job's master off the network. Neither has a setting for
 * its address: they bind to what Java calls the wildcard address, or to a "0.0.0.0" in their code.
 */
public class LoopbackOnly implements ClassFileTransformer {
    private static final Set<String> WITH_WILDCARD = Set.of(
        "org/apache/hadoop/mapred/TaskAttemptListenerImpl", "org/apache/hadoop/yarn/webapp/WebApps$Builder");

    public static void premain(String arguments, Instrumentation instrumentation) throws Exception {
        Object addresses = field(InetAddress.class, "impl").get(null);
        field(addresses.getClass(), "anyLocalAddress").set(addresses, InetAddress.getLoopbackAddress());
        if (!new InetSocketAddress(0).getAddress().isLoopbackAddress()) {
            throw new IllegalStateException("this Java cannot keep Hadoop on loopback");
        }
        instrumentation.addTransformer(new LoopbackOnly());
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] code) {
        if (name == null || !WITH_WILDCARD.contains(name)) {
            return null;
        }
        return new String(code, ISO_8859_1).replace(constant("0.0.0.0"), constant("127.0.0.1")).getBytes(ISO_8859_1);
    }

    /** Returns a string as a class file stores it: a tag, two bytes of length, and the characters. */
    private static String constant(String text) {
        return "\1\0" + (char) text.length() + text;
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
