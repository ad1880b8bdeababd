package docbarge;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.security.token.delegation.DelegationTokenIdentifier;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.namenode.NameNodeHttpServer;
import org.apache.hadoop.http.FilterContainer;
import org.apache.hadoop.http.FilterInitializer;
import org.apache.hadoop.security.token.Token;

/**
 * Stands before every web page of Hadoop. It admits the sandbox's password, and at the namenode also a valid
 * delegation token. Kerberos over HTTP would need a compiled library in Python, and a set-up browser.
 */
public class PasswordGate extends FilterInitializer implements Filter {
    private byte[] password;

    @Override
    public void initFilter(FilterContainer container, Configuration conf) {
        container.addGlobalFilter("password", getClass().getName(), Map.of("file", conf.get("docbarge.password.file")));
    }

    @Override
    public void init(FilterConfig config) throws ServletException {
        try {
            password = Files.readAllBytes(Path.of(config.getInitParameter("file")));
        } catch (IOException error) {
            throw new ServletException(error);
        }
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        HttpServletRequest asked = (HttpServletRequest) request;
        if (hasPassword(asked.getHeader("Authorization")) || hasToken(asked)) {
            chain.doFilter(request, response);
        } else {
            HttpServletResponse refusal = (HttpServletResponse) response;
            refusal.setHeader("WWW-Authenticate", "Basic realm=\"docbarge sandbox\"");
            refusal.setStatus(HttpServletResponse.SC_UNAUTHORIZED);
        }
    }

    private boolean hasPassword(String header) {
        try {
            String login = new String(Base64.getDecoder().decode(header.substring("Basic ".length())), UTF_8);
            return MessageDigest.isEqual(password, login.substring(login.indexOf(':') + 1).getBytes(UTF_8));
        } catch (RuntimeException absentOrMalformed) {
            return false;
        }
    }

    private boolean hasToken(HttpServletRequest request) {
        NameNode namenode = NameNodeHttpServer.getNameNodeFromContext(request.getServletContext());
        String query = request.getQueryString();
        try {
            Token<DelegationTokenIdentifier> token = new Token<>();
            token.decodeFromUrlString(URLDecoder.decode(("&" + query).split("&delegation=")[1].split("&")[0], UTF_8));
            token.setKind(DelegationTokenIdentifier.HDFS_DELEGATION_KIND);
            namenode.verifyToken(token.decodeIdentifier(), token.getPassword());
            return true;
        } catch (IOException | RuntimeException absentOrInvalid) {
            return false;
        }
    }

    @Override
    public void destroy() {}
}
