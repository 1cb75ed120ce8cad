% Writes the file that the notebooks compare with. It is meant for MATLAB or GNU Octave; the file
% beside this script was written by Octave 7.3. `make exports` writes it again.

[x, y] = meshgrid(linspace(-3, 3, 70), linspace(-3, 3, 40));
A = peaks(x, y) + x;
B = conv2(A, ones(4)/16, 'same');
F = fft2(B, 48, 96);

samples = A(:).';
block = reshape(samples(1:1200), 40, 30);
Z = exp(1i*A(1:2:end, 1:2:end));
G = Z';
signal = A(20, :);
S = fft(signal, 128);

save('-v7', 'octave_exports.mat', 'A', 'B', 'F', 'samples', 'block', 'Z', 'G', 'signal', 'S');
